// A word diff laid out in lines of fixed width, for a terminal and for a code block.
import type { Piece } from "./word-diff.js";

const WIDTH = 100;
const BRACKETS = { removed: ["[-", "-]"], added: ["{+", "+}"] } as const;

/** "+" or "-" for a value that came or went as a whole, which needs no marks inside. */
export function signOf([first, ...others]: Piece[]): "+" | "-" | undefined {
  return others.length > 0 ? undefined : first?.mark === "added" ? "+" : "-";
}

/** Writes `[-old-]{+new+}`. The text's own brackets are escaped, or a server could pass an addition off as a removal. */
export function bracketed(pieces: Piece[]): Piece[] {
  return pieces.map(({ mark, text }) => {
    const escaped = text.replace(/(?<=\[)-|(?<=\{)\+|(?<=-)\]|(?<=\+)\}/g, "\\$&");
    if (mark !== "removed" && mark !== "added") return { mark, text: escaped };
    const [open, close] = BRACKETS[mark];
    return { mark, text: open + escaped.replace(/^[\]}]/, "\\$&").replace(/[[{]$/, "$&\\") + close };
  });
}

export function toLines(pieces: Piece[]): Piece[][] {
  let line: Piece[] = [];
  let width = 0;
  const lines = [line];
  for (const { mark, text } of pieces) {
    for (const word of mark === "folded" ? ["…"] : (text.match(/\n|[^\n ]{1,100} ?| /gu) ?? [])) {
      if (word === "\n" || (width > 0 && width + word.trimEnd().length > WIDTH)) {
        lines.push((line = []));
        width = 0;
      }
      if (word === "\n") continue;
      const last = line.at(-1);
      if (last?.mark === mark) last.text += word;
      else line.push({ mark, text: word });
      width += word.length;
    }
  }
  return lines;
}

export function textOf(line: Piece[]): string {
  return line.map(({ text }) => text).join("");
}

export function wrap(text: string): string[] {
  return toLines([{ mark: "same", text }]).map((line) => textOf(line).trimEnd());
}
