import { count } from "../../base/words.js";
import { floatingLaunchWarning } from "../../clients/entries/floating-version.js";
import { type Project, requireServers } from "../../project/project.js";
import type { Remark } from "../../project/remarks.js";
import { verifyProject } from "../../project/verify.js";
import { EXIT, type ExitCode } from "../exit.js";
import { note, print, warn } from "../output.js";
import { openProjectOf } from "../project-flags.js";
import type { Args } from "../specs.js";

export function main(args: Args<"verify">): ExitCode {
  const project = openProjectOf(args);
  requireServers(project);
  const { problems, warnings } = verifyProject(project, process.env, [...floatingRemarks(project)]);
  const again = project.suggest("verify", ...(args.strict ? ["--strict"] : []));
  for (const warning of warnings) warn(warning);
  if (warnings.length > 0)
    note(
      'To accept a warning, add { id: "<what is in its brackets>", reason: "<why>" } to "acceptWarnings": ' +
        "in the entry of the server that it starts with, or else at the top of the config.",
    );
  for (const problem of problems) print(`problem: ${problem}`);
  if (problems.length > 0) {
    note(`Mend ${count(problems.length, "problem")}, and try again with: ${again}`);
    return EXIT.needsReview;
  }
  if (args.strict && warnings.length > 0) {
    print(`problem: --strict allows no warning, and verify found ${warnings.length}`);
    note(`Mend or accept each, and try again with: ${again}`);
    return EXIT.needsReview;
  }
  print(`The lock matches the config and the baselines of ${count(project.config.servers.length, "server")}.`);
  note(`No server was started. To compare live servers too: ${project.suggest("check")}`);
  return EXIT.ok;
}

function floatingRemarks({ config }: Project): Remark[] {
  return config.servers.map(({ name, settings }) => {
    const warning = floatingLaunchWarning(settings);
    return warning === undefined ? {} : { warning, id: "floating-launch", server: name };
  });
}
