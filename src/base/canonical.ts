import { isDeepStrictEqual } from "node:util";
import { escapeInvisible } from "./invisible.js";
import { isObject, type Json } from "./json.js";
import { load, once } from "./lazy.js";

// `check` hashes nothing before it has started the servers, so these load while they boot.
const crypto = once(() => load("node:crypto") as typeof import("node:crypto"));
const rfc8785 = once(() => load("json-canonicalize") as typeof import("json-canonicalize"));

/**
 * RFC 8785 JSON. The library takes a shared reference for a cycle, and leaves an object with a `toJSON` key unsorted.
 * So it gets a copy in which that word has a suffix, which changes the order of no two keys.
 */
export function canonical(value: unknown): string {
  const copy: unknown = JSON.parse(JSON.stringify(value).replaceAll("toJSON", "toJSON_"));
  return rfc8785().canonicalize(copy).replaceAll("toJSON_", "toJSON");
}

/** Whether two values have the same canonical JSON. */
export function isSame(first: unknown, second: unknown): boolean {
  if (typeof first !== "object" || typeof second !== "object") return first === second;
  if (first === second) return true;
  const [one, other] = [JSON.stringify(first), JSON.stringify(second)];
  return one === other || (one.length === other.length && isDeepStrictEqual(JSON.parse(one), JSON.parse(other)));
}

export function sha256(content: string | Uint8Array): string {
  return crypto().createHash("sha256").update(content).digest("hex");
}

export function digestOf(value: unknown): string {
  return `sha256:${sha256(canonical(value))}`;
}

/** The order of RFC 8785, by UTF-16 code units. Unlike `localeCompare`, it is the same on every machine. */
export function byCodeUnits(first: string, second: string): number {
  return first < second ? -1 : Number(first > second);
}

/** The text of a file that people review: canonical order, indented, nothing invisible. */
export function toFileText(value: unknown): string {
  return `${escapeInvisible(indented(value, "\n"))}\n`;
}

/** How many bytes of line breaks and indents `toFileText` adds to a value that lies `depth` levels deep. */
export function layoutBytes(value: Json | undefined, depth: number): number {
  if (typeof value !== "object" || value === null) return 0;
  let bytes = 1 + 2 * depth;
  for (const member of Object.values(value)) bytes += 4 + 2 * depth + layoutBytes(member, depth + 1);
  return bytes;
}

// JSON.stringify would put integer-like keys first.
function indented(value: unknown, lineStart: string): string {
  const inner = `${lineStart}  `;
  const block = (open: string, lines: string[], close: string): string =>
    lines.length === 0 ? open + close : open + inner + lines.join(`,${inner}`) + lineStart + close;
  if (Array.isArray(value))
    return block(
      "[",
      value.map((item) => indented(item, inner)),
      "]",
    );
  if (!isObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return block(
    "{",
    keys.toSorted().map((key) => `${JSON.stringify(key)}: ${indented(value[key], inner)}`),
    "}",
  );
}
