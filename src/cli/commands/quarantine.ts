import { Failure } from "../../base/failure.js";
import { fromRoot } from "../../project/project.js";
import { setQuarantine } from "../../project/quarantine.js";
import { EXIT, type ExitCode } from "../exit.js";
import { note, print } from "../output.js";
import { openProjectOf } from "../project-flags.js";
import type { Args } from "../specs.js";

export async function main(args: Args<"quarantine">): Promise<ExitCode> {
  const reason = args.reason.trim();
  if (reason === "") throw new Failure("usage", "--reason needs a value");
  const project = openProjectOf(args);
  const { writes } = await setQuarantine(project, args.server, reason);
  print(`${args.server} is quarantined: ${reason}`);
  if (writes.length > 0)
    note(
      `Commit and merge ${writes.map(({ path }) => fromRoot(project, path)).join(" and ")} to close it for everyone.`,
    );
  note(`To lift the quarantine: ${project.suggest("release", args.server)}`);
  return EXIT.ok;
}
