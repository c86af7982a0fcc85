import { Failure } from "../base/failure.js";
import { CLIENT_DIR } from "../launch/environment.js";
import { EXIT, exit, type ExitCode, guardExit, guardOutput } from "./exit.js";
import { note } from "./output.js";

/** Runs `work` as the whole of this process, and ends it. */
export async function runProgram(work: () => Promise<ExitCode>): Promise<void> {
  guardExit();
  guardOutput();
  process.env[CLIENT_DIR] ||= process.cwd();
  // Node's own exit code for a crash is 1, which here would mean drift.
  process.on("uncaughtException", (error) => void exit(explain(error)));
  await exit(await work().catch(explain));
}

function explain(error: unknown): ExitCode {
  const fault = `this is a fault in mcp-baseline; please report it\n${error instanceof Error ? error.stack : String(error)}`;
  note(`error: ${error instanceof Failure ? error.message : fault}`);
  return EXIT.couldNotCheck;
}
