// One server's changes as HTML. It has no style attribute, handler or script, so it works under the strictest policy.
import { count } from "../base/words.js";
import type { Change } from "../drift/change.js";
import { type Entry, toEntries } from "./entries.js";
import { escapeRevealed } from "./markup.js";
import { type Diff, type Piece, toDiff } from "./word-diff.js";

const MOST_NAMES_OPEN = 30;
const TAGS = { removed: "del", added: "ins" } as const;

/** A fragment for a page that has `STYLESHEET`. */
export function renderChangesHtml(changes: readonly Change[]): string {
  return changes.length === 0 ? "" : `<ol class="changes">\n${toEntries(changes).map(entryHtml).join("\n")}\n</ol>`;
}

function entryHtml({ id, severity, subject, isNamed, says, names, place, sides }: Entry): string {
  const tag = isNamed ? "code" : "b";
  return [
    `<li class="change ${severity}"><div class="headline"><span class="badge">${severity}</span>`,
    `<p><${tag}>${marked(subject)}</${tag}> ${marked(says)}</p><span class="change-id">${id}</span></div>`,
    names.length > 0 ? namesHtml(names) : "",
    place ? `<p class="place">at <code>${marked(place)}</code></p>` : "",
    sides ? diffHtml(toDiff(sides)) : "",
    "</li>",
  ].join("");
}

function namesHtml(names: string[]): string {
  const list = (part: string[]): string => part.map((name) => `<code>${marked(name)}</code>`).join(" ");
  const rest = names.slice(MOST_NAMES_OPEN);
  const more = rest.length > 0 ? ` <details><summary>${rest.length} more</summary>${list(rest)}</details>` : "";
  return `<div class="names">${list(names.slice(0, MOST_NAMES_OPEN))}${more}</div>`;
}

/** Side by side, in one row for each stretch between folds. Only unchanged text is ever folded. */
function diffHtml({ pieces, isByLine }: Diff): string {
  const [only] = pieces;
  if (only && pieces.length === 1 && isByLine)
    return `<div class="diff"><div class="side whole ${only.mark}">${marked(only.text)}</div></div>`;
  const rows: Piece[][] = [];
  for (const piece of pieces) {
    const row = rows.at(-1);
    const previous = row?.at(-1);
    const endsRow = previous?.mark === "folded" || (isByLine && [piece.mark, previous?.mark].includes("same"));
    if (row && !endsRow && piece.mark !== "folded") row.push(piece);
    else rows.push([piece]);
  }
  const labels = '<div class="label">Before</div><div class="label">After</div>';
  return `<div class="diff${isByLine ? " by-line" : ""}">${labels}${rows.map(rowHtml).join("")}</div>`;
}

function rowHtml(row: Piece[]): string {
  const [first] = row;
  if (first?.mark === "folded") {
    const summary = count(first.text.trim().split(/\s+/).length, "unchanged word");
    return `<details class="fold"><summary>${summary}</summary><div class="side">${marked(first.text)}</div></details>`;
  }
  const side = (own: keyof typeof TAGS): string =>
    row
      .filter(({ mark }) => mark === "same" || mark === own)
      .map(({ mark, text }) => (mark === own ? `<${TAGS[own]}>${marked(text)}</${TAGS[own]}>` : marked(text)))
      .join("");
  return `<div class="side before">${side("removed")}</div><div class="side after">${side("added")}</div>`;
}

/** Escapes revealed text, and highlights what had been hidden in it. */
function marked(text: string): string {
  return text
    .split(/(<U\+[\dA-F]{4,6}>|<hidden: [^>]{0,2000}>)/)
    .map((part, index) => (index % 2 === 0 ? escapeRevealed(part) : `<mark>${escapeRevealed(part)}</mark>`))
    .join("");
}
