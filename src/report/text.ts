import { defuseCommands } from "../base/invisible.js";
import { reveal } from "../drift/hidden.js";
import { type Entry, toEntries } from "./entries.js";
import { toLines, wrap } from "./lines.js";
import { inventoryOf, isArrival, namesOf } from "./pins.js";
import type { RenderOptions, Report, ServerReport } from "./report.js";
import { oneLine } from "./shown.js";
import { isFirstPin, isQuiet, remarkLines, statusWord, tally, worstServersFirst } from "./summary.js";
import { type Diff, toDiff } from "./word-diff.js";

const STYLES = {
  critical: "1;41;97",
  high: "1;31",
  medium: "33",
  low: "36",
  cosmetic: "2",
  removed: "9;31",
  gone: "31",
  added: "32",
  same: "",
  folded: "2",
  faint: "2",
  strong: "1",
} as const;

const LABEL_WIDTH = "critical".length;
const INDENT = " ".repeat(LABEL_WIDTH + 4);

export function renderText(report: Report, options: RenderOptions = {}): string {
  const servers = worstServersFirst(report.servers);
  const quiet = servers.filter(isQuiet).map(({ name }) => oneLine(name));
  const blocks = [
    (report.problems ?? []).map(
      (problem) => `${paint("high", "problem", options)}: ${reveal(problem).replaceAll("\n", "\n  ")}`,
    ),
    ...servers.filter((server) => !isQuiet(server)).map((server) => serverLines(server, options)),
    quiet.length > 0 ? wrap(`${quiet.join(", ")}: ${statusWord("verified", options.occasion)}`) : [],
    [paint("strong", tally(report, options.occasion), options)],
  ];
  const text = blocks.filter((lines) => lines.length > 0).map((lines) => lines.join("\n"));
  return defuseCommands(`${text.join("\n\n")}\n`);
}

/** A server's status and its changes. Commands for CI runners are not yet defused. */
export function serverLines(server: ServerReport, options: RenderOptions): string[] {
  if (options.occasion === "update" && isFirstPin(server)) return firstPinLines(server, options);
  const [remark, ...quoted] = remarkLines(server, options.occasion);
  const heading = `${oneLine(server.name)}: ${statusWord(server.status, options.occasion)}`;
  return [
    paint(server.error ? "high" : "strong", heading, options) + (remark ? `; ${remark}` : ""),
    ...quoted.map((line) => `  ${paint("faint", "|", options)} ${line}`),
    ...toEntries(server.changes, { namesOnly: isFirstPin(server) }).flatMap((entry) => entryLines(entry, options)),
  ];
}

function firstPinLines({ name, status, changes }: ServerReport, options: RenderOptions): string[] {
  const tools = namesOf(changes, "tool").map(oneLine);
  return [
    `${paint("strong", `${oneLine(name)}: ${statusWord(status, "update")}`, options)} ${inventoryOf(changes)}`,
    ...(tools.length > 0 ? wrap(tools.join(", ")) : []).map((line) => INDENT + paint("faint", line, options)),
    ...toEntries(changes.filter((change) => !isArrival(change))).flatMap((entry) => entryLines(entry, options)),
  ];
}

function entryLines({ severity, subject, says, names, place, sides }: Entry, options: RenderOptions): string[] {
  // What a person has just approved is no alarm, unless it shows signs of poisoning.
  const style = options.occasion === "update" && severity !== "critical" ? "same" : severity;
  const label = paint(style, severity, options) + " ".repeat(LABEL_WIDTH - severity.length);
  const notes = [...(names.length > 0 ? wrap(names.join(", ")) : []), ...(place ? [`at ${place}`] : [])];
  return [
    `  ${label}  ${paint("strong", subject, options)} ${says}`,
    ...notes.map((line) => INDENT + paint("faint", line, options)),
    ...(sides ? diffLines(toDiff(sides), options) : []),
  ];
}

/** Every line of a server's text has a gutter, so none can pass for one of ours. */
function diffLines(diff: Diff, options: RenderOptions): string[] {
  return toLines(diff, { colour: options.colour }).map(({ sign, pieces }) => {
    const text = pieces.map(({ mark, text: words }) => paint(sign === "-" ? "gone" : mark, words, options)).join("");
    return `${INDENT}${paint("faint", sign ?? "|", options)} ${text}`.trimEnd();
  });
}

function paint(style: keyof typeof STYLES, text: string, { colour }: RenderOptions): string {
  return colour && STYLES[style] ? `\u001b[${STYLES[style]}m${text}\u001b[0m` : text;
}
