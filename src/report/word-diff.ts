import { codePointLabel } from "../base/invisible.js";
import type { Json } from "../base/json.js";
import { load } from "../base/lazy.js";
import { count } from "../base/words.js";
import { looksAlike, reveal } from "../drift/hidden.js";
import { outline } from "./shown.js";

/** A stretch of text. A `folded` one is unchanged, and too far from any change to be worth reading. */
export interface Piece {
  mark: "same" | "folded" | "removed" | "added";
  text: string;
}

export interface Sides {
  before?: Json | undefined;
  after?: Json | undefined;
}

const WORDS = /[\p{L}\p{N}\p{M}_]+|\s+|<U\+[\dA-F]+>|[^]/gu;
const SENTENCES = /[^\n.]*[\n.]|[^\n.]+/g;
/** The search is quadratic in this, so longer texts are compared by sentence first, or else as a whole. */
const MOST_TOKENS = 2_000;
const CONTEXT = 60;
const BLANK_SIGNS: Record<string, string> = { " ": "␣", "\t": "⇥", "\n": "⏎\n" };

/** How one value became another, word by word, with nothing hidden. Two values that differ never look the same. */
export function diffWords({ before, after }: Sides): Piece[] {
  const isProse = [before, after].every((side) => side === undefined || typeof side === "string");
  const [from = "", to = ""] = textsOf([before, after], isProse);
  if (before === undefined) return [withVisibleBlanks({ mark: "added", text: reveal(to) })];
  if (after === undefined) return [withVisibleBlanks({ mark: "removed", text: reveal(from) })];
  const all = looksAlike(from, to);
  const pieces = joined(compare(reveal(from, { all }), reveal(to, { all }), [WORDS, SENTENCES]));
  return pieces.flatMap((piece, index) => {
    if (piece.mark === "same") return folded(piece.text, index > 0, index < pieces.length - 1);
    const twin = pieces[index + (piece.mark === "removed" ? 1 : -1)];
    const isDisguised = looksAlike(piece.text, twin && twin.mark !== "same" ? twin.text : "");
    return withVisibleBlanks(isDisguised ? { ...piece, text: spelledOut(piece.text) } : piece);
  });
}

function textsOf(sides: (Json | undefined)[], isProse: boolean): string[] {
  const texts = sides.map((side) => (side === undefined ? "" : isProse ? (side as string) : outline(side)));
  // A description can imitate the lines of an outline.
  return texts[0] === texts[1] ? sides.map((side) => JSON.stringify(side) ?? "") : texts;
}

function compare(from: string, to: string, [unit, ...coarser]: RegExp[]): Piece[] {
  if (!unit) return [piece("removed", [from]), piece("added", [to])];
  const [old, fresh] = [from.match(unit) ?? [], to.match(unit) ?? []];
  const shortest = Math.min(old.length, fresh.length);
  let [head, tail] = [0, 0];
  while (head < shortest && old[head] === fresh[head]) head++;
  while (head + tail < shortest && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  const [gone, come] = [old.slice(head, old.length - tail), fresh.slice(head, fresh.length - tail)];
  const middle =
    gone.length + come.length > MOST_TOKENS
      ? compare(gone.join(""), come.join(""), coarser)
      : unit === WORDS
        ? compareTokens(gone, come)
        : refined(joined(compareTokens(gone, come)));
  return [piece("same", old.slice(0, head)), ...middle, piece("same", old.slice(old.length - tail))];
}

function compareTokens(gone: string[], come: string[]): Piece[] {
  const { diffLinesRaw } = load("jest-diff") as typeof import("jest-diff");
  return diffLinesRaw(gone, come).map(({ 0: sign, 1: text }) => ({
    mark: sign === 0 ? "same" : sign < 0 ? "removed" : "added",
    text,
  }));
}

/** Compares each replaced run of sentences by word. */
function refined(pieces: Piece[]): Piece[] {
  return pieces.flatMap((current, index) => {
    const [previous, next] = [pieces[index - 1], pieces[index + 1]];
    if (current.mark === "removed" && next?.mark === "added") return compare(current.text, next.text, [WORDS]);
    return current.mark === "added" && previous?.mark === "removed" ? [] : [current];
  });
}

/** One removal and one addition for each edit. A space or a short word that two phrases share by chance does not split it. */
function joined(tokens: Piece[]): Piece[] {
  const edits = [{ same: "", removed: "", added: "" }];
  for (const { mark, text } of tokens.filter((token) => token.text !== "")) {
    const last = edits.at(-1);
    if (last && (mark !== "same" || last.removed + last.added === "")) last[mark as "same"] += text;
    else edits.push({ same: text, removed: "", added: "" });
  }
  const merged: typeof edits = [];
  for (const edit of edits) {
    const last = merged.at(-1);
    const lengthOf = ({ removed, added }: typeof edit): number => Math.max(removed.length, added.length);
    if (last && edit.same.length <= Math.min(12, lengthOf(last), lengthOf(edit))) {
      last.removed += edit.same + edit.removed;
      last.added += edit.same + edit.added;
    } else merged.push(edit);
  }
  return merged
    .flatMap((edit) => (["same", "removed", "added"] as const).map((mark) => piece(mark, [edit[mark]])))
    .filter(({ text }) => text !== "");
}

function folded(text: string, followsChange: boolean, precedesChange: boolean): Piece[] {
  const start = followsChange ? text.indexOf(" ", CONTEXT) + 1 : 0;
  const end = precedesChange ? text.lastIndexOf(" ", text.length - CONTEXT) : text.length;
  if ((followsChange && start === 0) || end - start < CONTEXT) return [{ mark: "same", text }];
  return [
    piece("same", [text.slice(0, start)]),
    piece("folded", [text.slice(start, end)]),
    piece("same", [text.slice(end)]),
  ].filter((part) => part.text !== "");
}

function spelledOut(text: string): string {
  return text.replace(/[^\n\t -~]/gu, codePointLabel).replace(/\s/g, (blank) => BLANK_SIGNS[blank] ?? blank);
}

/** Blank space alone would not show, and a page of it would push what follows out of sight. */
function withVisibleBlanks({ mark, text }: Piece): Piece {
  if (text.trim() === "") return { mark, text: text === "" ? '""' : spelledOut(text) };
  return { mark, text: text.replace(/\s{80,}|\n{5,}/g, (run) => `<${count(run.length, "blank")}>`) };
}

function piece(mark: Piece["mark"], tokens: string[]): Piece {
  return { mark, text: tokens.join("") };
}
