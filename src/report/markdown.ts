import { once } from "../base/lazy.js";
import { count, listSome, shorten } from "../base/words.js";
import { rankOf, type Severity } from "../drift/change.js";
import { type Entry, toEntries } from "./entries.js";
import { textOf, toLines } from "./lines.js";
import { code, codeBlock, prose } from "./markdown-escape.js";
import type { RenderOptions, Report, ServerReport } from "./report.js";
import { isQuiet, remarkLines, statusWord, tally, worstServersFirst } from "./summary.js";
import { type Diff, toDiff } from "./word-diff.js";

export { code, codeBlock, codeCell, prose } from "./markdown-escape.js";

/** What GitHub accepts. Subtract the length of whatever goes around the report, and pass the rest as `maxLength`. */
export const PULL_REQUEST_LENGTH = 65_536;
export const STEP_SUMMARY_LENGTH = 1024 * 1024;

const DOTS: Record<Severity, string> = { critical: "🚨", high: "🔴", medium: "🟠", low: "🔵", cosmetic: "⚪" };
/** What a shortened report keeps, at the least, of each text, list and sentence, and of the worst entries' texts. */
const SHORT = { lines: 20, texts: 10, names: 20, characters: 600 };

interface Item {
  entry: Entry;
  /** 0 for the worst entry of the whole report. */
  rank: number;
  lines: () => string[];
}

/** How much to show: so many lines of the texts of so many entries, and so many entries, servers and problems. */
interface Extent {
  isShort: boolean;
  lines: number;
  texts: number;
  entries: number;
}

/** A report that is too long loses, in turn: the ends of long texts, the texts of mild entries, and mild entries. */
export function renderMarkdown(report: Report, { maxLength = Infinity, occasion }: RenderOptions = {}): string {
  const sections = worstServersFirst(report.servers.filter((server) => !isQuiet(server))).map((server) => ({
    server,
    items: toEntries(server.changes).map(toItem),
  }));
  const items = sections
    .flatMap((section) => section.items)
    .toSorted((first, second) => rankOf(second.entry.severity) - rankOf(first.entry.severity));
  for (const [rank, item] of items.entries()) item.rank = rank;
  const problems = report.problems ?? [];
  const quiet = report.servers.filter(isQuiet).map(({ name }) => name);

  const render = (extent: Extent): string => {
    const [shownProblems, shownSections] = [problems.slice(0, extent.entries), sections.slice(0, extent.entries)];
    const blocks = [
      ...shownProblems.map((problem) => `**Problem:** ${prose(clipped(problem.replaceAll("\n", " "), extent))}`),
      ...shownSections.flatMap(({ server, items: own }) => [
        ...serverBlocks(server, extent, occasion),
        ...own.filter(({ rank }) => rank < extent.entries).flatMap((item) => itemBlocks(item, extent)),
      ]),
      quiet.length > 0 && extent.entries > 0 && `Servers ${statusWord("verified", occasion)}: ${list(quiet, extent)}`,
      extent.isShort &&
        notice(items, extent, [
          [problems.length - shownProblems.length, "problem"],
          [sections.length - shownSections.length, "server"],
        ]),
      `**${tally(report, occasion)}**`,
    ];
    return `${blocks.filter(Boolean).join("\n\n")}\n`;
  };
  const fits = (extent: Extent): boolean => Buffer.byteLength(render(extent)) <= maxLength;

  const all = Math.max(1, items.length, sections.length, problems.length);
  const whole = render({ isShort: false, lines: Infinity, texts: all, entries: all });
  if (Buffer.byteLength(whole) <= maxLength) return whole;
  const short = { isShort: true, lines: SHORT.lines };
  const entries = most(all, (amount) => fits({ ...short, texts: Math.min(amount, SHORT.texts), entries: amount }));
  const texts = most(entries, (amount) => fits({ ...short, texts: amount, entries }));
  const spare = most(maxLength, (amount) => fits({ ...short, lines: SHORT.lines + amount, texts, entries }));
  return render({ ...short, lines: SHORT.lines + spare, texts, entries });
}

function toItem(entry: Entry): Item {
  return { entry, rank: 0, lines: once(() => (entry.sides ? diffLines(toDiff(entry.sides)) : [])) };
}

function diffLines(diff: Diff): string[] {
  return toLines(diff).map(({ sign, pieces }) => {
    const isEdited = pieces.some(({ mark }) => mark === "added" || mark === "removed");
    return `${sign ?? (isEdited ? "!" : " ")} ${textOf(pieces)}`.trimEnd();
  });
}

function serverBlocks(server: ServerReport, extent: Extent, occasion: RenderOptions["occasion"]): string[] {
  const [remark, ...quoted] = remarkLines(server, occasion);
  return [
    `### ${code(server.name)}: ${statusWord(server.status, occasion)}`,
    remark ? `Note: ${prose(clipped(remark, extent))}` : "",
    quoted.length > 0 ? codeBlock(clipped(quoted.join("\n"), extent)) : "",
  ];
}

function itemBlocks({ entry, rank, lines }: Item, extent: Extent): string[] {
  const { severity, subject, isNamed, says, names, place } = entry;
  const sentence = [
    `${DOTS[severity]} **${severity}** ${isNamed ? code(subject) : prose(subject)} ${prose(clipped(says, extent))}`,
    place && `, at ${code(clipped(place, extent))}`,
    names.length > 0 && `: ${list(names, extent)}`,
  ];
  const text = rank < extent.texts ? lines() : [];
  const kept = text.slice(0, extent.lines);
  return [
    sentence.filter(Boolean).join(""),
    kept.length > 0 ? codeBlock(kept.join("\n"), "diff") : "",
    kept.length < text.length ? `_${count(text.length - kept.length, "more line")} left out._` : "",
  ];
}

function notice(items: Item[], { texts, entries }: Extent, others: [number, string][]): string {
  const dropped = items.slice(entries);
  const changes = dropped.reduce((sum, { entry }) => sum + entry.size, 0);
  const textless = items.slice(texts, entries).filter(({ entry }) => entry.sides).length;
  const losses = [
    "the ends of long texts and lists",
    textless > 0 && `the text of ${count(textless, "change")}`,
    changes > 0 && `${count(changes, "change")} of severity ${dropped[0]?.entry.severity} or milder`,
    ...others.map(([amount, noun]) => amount > 0 && count(amount, noun)),
  ];
  return `> **Shortened to fit.** Left out: ${losses.filter(Boolean).join("; ")}. Read the full report (\`--format html\`) before approving.`;
}

function list(names: string[], { isShort }: Extent): string {
  const shown = isShort ? SHORT.names : names.length;
  return listSome(
    names.map((name, index) => (index < shown ? code(isShort ? shorten(name, 100) : name) : "")),
    shown,
  );
}

function clipped(text: string, { isShort }: Extent): string {
  return isShort ? shorten(text, SHORT.characters) : text;
}

/** The largest amount up to `limit` that fits, or 0. */
function most(limit: number, fits: (amount: number) => boolean): number {
  if (fits(limit)) return limit;
  let [low, high] = [0, limit];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle;
  }
  return low;
}
