import { EXIT, type ExitCode } from "./exit.js";
import { toArgs } from "./arguments/invocation.js";
import { runProgram } from "./program.js";
import { quickParse } from "./arguments/quick-parse.js";
import type { CommandName } from "./arguments/specs.js";

interface CommandModule {
  main(args: unknown): ExitCode | Promise<ExitCode>;
}

/** Runs the command that the process's arguments ask for, and ends the process. */
export function dispatch(load: (name: CommandName) => CommandModule | Promise<CommandModule>): void {
  const argv = process.argv.slice(2);
  void runProgram(async () => {
    const invocation = quickParse(argv) ?? (await (await import("./arguments/parse.js")).parse(argv));
    return invocation ? (await load(invocation.name)).main(toArgs(invocation)) : EXIT.ok;
  });
}
