import { Failure } from "../base/failure.js";
import type { Program } from "../protocol/process-tree.js";
import type { LaunchContext } from "./context.js";
import type { StdioLaunch } from "./launch.js";

/** The last step before a start. `code` are the folders of its pinned code. */
export async function confined(
  program: Program,
  { sandbox, env }: StdioLaunch,
  context: LaunchContext,
  code: readonly string[] = [],
): Promise<Program> {
  if (!sandbox) return program;
  const { server, protect, notify } = context;
  if (!server || !protect || !notify) throw new Failure("no-sandbox", "this command cannot confine a server");
  const { confine } = await import("../sandbox/confine.js");
  return confine(program, sandbox, { ...context, server, protect, notify }, { code, variables: Object.keys(env) });
}
