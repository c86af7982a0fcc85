import { count } from "../../base/words.js";
import { floatingLaunchWarning } from "../../clients/entries/floating-version.js";
import { requireServers } from "../../project/project.js";
import { verifyProject } from "../../project/verify.js";
import { EXIT, type ExitCode } from "../exit.js";
import { note, print, warn } from "../output.js";
import { openProjectOf } from "../project-flags.js";
import type { Args } from "../specs.js";

export function main(args: Args<"verify">): ExitCode {
  const project = openProjectOf(args);
  requireServers(project);
  const { servers } = project.config;
  const { problems, warnings } = verifyProject(project, process.env);
  for (const warning of warnings) warn(warning);
  for (const { name, settings } of servers) {
    const floating = floatingLaunchWarning(settings);
    if (floating) warn(`${name}: ${floating}`);
  }
  if (problems.length > 0) {
    for (const problem of problems) print(`problem: ${problem}`);
    note(`Mend ${count(problems.length, "problem")}, and try again with: ${project.suggest("verify")}`);
    return EXIT.needsReview;
  }
  print(`The lock matches the config and the baselines of ${count(servers.length, "server")}.`);
  note(`No server was started. To compare live servers too: ${project.suggest("check")}`);
  return EXIT.ok;
}
