import { load } from "./lazy.js";

export type Globs = string | readonly string[];

/** Matches names, not paths: `*` has to match `../x`, an empty name and a line break, or a rule would miss them. */
export function toMatcher(globs: Globs): (name: string) => boolean {
  const patterns = [globs].flat();
  if (patterns.every(isLiteral)) return (name) => patterns.includes(name);
  const picomatch = load("picomatch") as typeof import("picomatch");
  const matches = picomatch(patterns.map(withoutPathMeaning), { windows: false });
  return (name) => patterns.includes(name) || matches(withoutPathMeaning(name));
}

export function isLiteral(glob: string): boolean {
  return !/[*?[{(\\]/.test(glob);
}

const PATH_CHARACTERS = "/.\n\r\u2028\u2029";

function withoutPathMeaning(text: string): string {
  return `_${text.replace(/[/.\n\r\u2028\u2029]/g, (character) => String.fromCharCode(0xe000 + PATH_CHARACTERS.indexOf(character)))}`;
}

/** The globs for a server and for a name in `<server>__<name>`. `*` alone stands for `*__*`. */
export function splitQualified(glob: string): [server: string, name: string] {
  const at = glob.indexOf("__");
  return at === -1 ? [glob, glob] : [glob.slice(0, at), glob.slice(at + 2)];
}
