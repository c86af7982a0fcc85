#!/usr/bin/env node
import { Failure } from "../base/failure.js";
import { EXIT, exit, type ExitCode, guardExit } from "./exit.js";
import { note } from "./output.js";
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

function explain(error: unknown): ExitCode {
  const fault = `this is a fault in mcp-baseline; please report it\n${error instanceof Error ? error.stack : String(error)}`;
  note(`error: ${error instanceof Failure ? error.message : fault}`);
  return EXIT.couldNotCheck;
}

guardExit();
// A reader such as `head` may leave early.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
// Node's own exit code for a crash is 1, which here would mean drift.
process.on("uncaughtException", (error) => void exit(explain(error)));
await exit(await dispatch(process.argv.slice(2)).catch(explain));
