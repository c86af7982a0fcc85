#!/usr/bin/env node
import { EXIT, type ExitCode } from "./exit.js";
import { runProgram } from "./program.js";
import { quickParse } from "./quick-parse.js";
import { toArgs } from "./specs.js";

interface CommandModule {
  main(args: unknown): ExitCode | Promise<ExitCode>;
}

async function dispatch(argv: readonly string[]): Promise<ExitCode> {
  const invocation = quickParse(argv) ?? (await (await import("./parse.js")).parse(argv));
  if (!invocation) return EXIT.ok;
  const command = (await import(`./commands/${invocation.name}.js`)) as CommandModule;
  return command.main(toArgs(invocation));
}

await runProgram(() => dispatch(process.argv.slice(2)));
