import { dirname } from "node:path";
import { inertJson } from "../../base/invisible.js";
import { groupBy } from "../../base/lists.js";
import { shorten } from "../../base/words.js";
import { serverNamed } from "../../config/config.js";
import { Git } from "../../git/git.js";
import { type History, readHistory } from "../../gitops/history.js";
import { oneLine } from "../../report/shown.js";
import { EXIT, type ExitCode } from "../exit.js";
import { note, print, printRendered, warn } from "../output.js";
import { openProjectOf } from "../project-flags.js";
import type { Args } from "../specs.js";

export async function main(args: Args<"log">): Promise<ExitCode> {
  const { config, suggest } = openProjectOf(args);
  const git = await Git.around(dirname(config.file), process.env);
  const { entries, warnings } = await readHistory(git, config.lockFile, args.server);
  // A server that was removed still has a history. One that has neither is misspelt.
  if (args.server !== undefined && entries.length === 0) serverNamed(config, args.server);
  if (args.format === "json") printRendered(inertJson({ version: 1, entries }, 2));
  else print(toText(entries));
  for (const warning of warnings) warn(warning);
  const newest = entries[0]?.commit.slice(0, 12);
  const isFirst = entries.every(({ commit }) => commit === entries[0]?.commit);
  if (!newest && warnings.length === 0) note("Nothing is approved in this branch's history yet: commit the lock.");
  else if (newest && !isFirst) note(`To see the newest in full: ${suggest("diff", `${newest}~1`, newest)}`);
  return EXIT.ok;
}

function toText(entries: History["entries"]): string {
  const blocks = [...groupBy(entries, ({ commit }) => commit).values()].map((group) => {
    const [{ commit, date, author, mergedBy, subject }] = group;
    const lines = [
      `${date.slice(0, 10)}  ${commit.slice(0, 7)}  ${shorten(subject, 100)}`,
      `  by ${author}${mergedBy ? `, merged by ${mergedBy}` : ""}`,
      ...group.map(({ server, event, summary }) => `  ${server} ${event}: ${shorten(summary, 300)}`),
    ];
    // A line break in a reason or a name could pass for another entry.
    return lines.map((line) => oneLine(line)).join("\n");
  });
  return blocks.join("\n\n");
}
