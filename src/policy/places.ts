// The `within` and `host` keywords. A server may read a value differently than we do; where it could, we say so.
import { isAbsolute, resolve, sep } from "node:path";
import { toMatcher } from "../base/glob.js";
import { isInside } from "../base/paths.js";

/** `undefined` means that it cannot be decided. */
export type Truth = boolean | undefined;

/** Home folders, variables, URLs, escapes and controls: some servers expand or strip these, and others do not. */
// oxlint-disable-next-line no-control-regex
const OPEN_TO_READING = /^[~"'\s]|\s$|^\$|\$[{(]|%\w+%|%(2e|2f|5c)|^[a-z][a-z0-9+.-]+:\/|^file:|[\u0000-\u001f]/i;
const WINDOWS_ONLY = /\\|^[a-z]:/i;

/** The folders of the roots that a client gave the server. One that names no local folder is `undefined`. */
export type Roots = readonly (string | undefined)[];

/** A server may resolve a relative path against its `cwd` or against any of its roots, so all must agree. */
export function isWithin(path: string, folders: readonly string[], cwd: string, roots: Roots): Truth {
  const truths = new Set(
    (isAbsolute(path) ? [cwd] : [cwd, ...roots]).map((base) =>
      base === undefined ? undefined : isWithinFrom(base, path, folders, cwd),
    ),
  );
  return truths.size === 1 ? [...truths][0] : undefined;
}

function isWithinFrom(base: string, path: string, folders: readonly string[], cwd: string): Truth {
  if (path === "" || OPEN_TO_READING.test(path) || (sep === "/" && WINDOWS_ONLY.test(path))) return undefined;
  const liesIn = (spell: (path: string) => string): boolean =>
    folders.some((folder) => isInside(spell(resolve(cwd, folder)), spell(resolve(base, path))));
  if (liesIn((same) => same)) return true;
  // Whether "DOCS" is "docs" depends on the disk.
  return liesIn((any) => any.normalize("NFC").toLowerCase()) ? undefined : false;
}

export function toHostTest(globs: readonly string[]): (url: string) => Truth {
  const matches = toMatcher(globs.map((glob) => glob.toLowerCase()));
  return (url) => {
    // URL parsers disagree about backslashes, blanks, missing slashes and a second @.
    const authority = /^[a-z][a-z0-9+.-]*:\/\/([^/?#]+)/i.exec(url)?.[1];
    if (!authority || /[\\\s]|@.*@/.test(authority) || !URL.canParse(url)) return undefined;
    return matches(new URL(url).hostname.toLowerCase().replace(/\.$/, ""));
  };
}
