// JSON as text. Parsing and printing again would round 20-digit integers, so messages are checked and edited in place.
import { Failure } from "./failure.js";
import type { Json } from "./json.js";
import { LIMITS, pastLimit } from "./limits.js";

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COLON = 0x3a;
const COMMA = 0x2c;

export interface ParsedJson {
  value: Json;
  /** Parsers disagree on which of two equal keys wins, so such a text has no single meaning. */
  hasDuplicateKey: boolean;
}

export function parseJson(text: string, maxDepth: number = LIMITS.depth): ParsedJson {
  const writtenKeys = countWrittenKeys(text, maxDepth);
  let value: Json;
  try {
    value = JSON.parse(text) as Json;
  } catch (error) {
    // The parser's own message quotes the text, cut at a point that could split a secret.
    throw new Failure("not-json", "not valid JSON", { cause: error });
  }
  return { value, hasDuplicateKey: countKeptKeys(value) !== writtenKeys };
}

/** The source text of the member at `path`. */
export function rawAt(text: string, path: readonly string[]): string | undefined {
  const { start, end, found } = locate(text, path);
  return found === path.length ? text.slice(start, end) : undefined;
}

/** Valid JSON `text` with the member at `path` set to `raw`. Objects on the way are made as needed. */
export function withRaw(text: string, path: readonly string[], raw: string): string {
  const { start, end, found } = locate(text, path);
  const missing = path.slice(found).reduceRight((inner, key) => `{${JSON.stringify(key)}:${inner}}`, raw);
  const present = text.slice(start, end).trim();
  const hasMembers = found < path.length && /^\{\s*"/.test(present);
  return (
    text.slice(0, start) + (hasMembers ? `${present.slice(0, -1)},${missing.slice(1)}` : missing) + text.slice(end)
  );
}

/** The text of an object without the member `key`. */
export function withoutMember(text: string, key: string): string {
  const member = findMember(text, 0, key);
  if (!member) return text;
  const [before, after] = [text.slice(0, member.keyStart), text.slice(valueEnd(text, member.start))];
  return after.startsWith(",") ? before + after.slice(1) : before.trimEnd().replace(/,$/, "") + after;
}

/** Gives a string's new value, or nothing to leave its text alone. `path` has the keys above it, and no indexes. */
export type StringRewriter = (value: string, path: readonly string[], isKey: boolean) => string | undefined;

/** Valid JSON `text` with its strings and keys rewritten, and all else as it was. */
export function rewriteStrings(text: string, rewrite: StringRewriter): string {
  const path: string[] = [];
  /** For each open object, the length of the path that leads to it. */
  const depths: number[] = [];
  let [rewritten, copied] = ["", 0];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 0x7b) depths.push(path.length);
    else if (code === 0x7d) path.length = depths.pop() ?? 0;
    if (code !== QUOTE) continue;
    const start = at;
    at = closingQuote(text, start);
    const written = text.slice(start + 1, at);
    const value = written.includes("\\") ? (JSON.parse(text.slice(start, at + 1)) as string) : written;
    const isKey = text.charCodeAt(skipSpace(text, at + 1)) === COLON;
    if (isKey) path.length = depths.at(-1) ?? 0;
    const next = rewrite(value, path, isKey);
    if (isKey) path.push(value);
    if (next === undefined) continue;
    rewritten += text.slice(copied, start) + JSON.stringify(next);
    copied = at + 1;
  }
  return rewritten + text.slice(copied);
}

function countWrittenKeys(text: string, maxDepth: number): number {
  let keys = 0;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    // Half of a lock is indents.
    if (code <= 0x20) continue;
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === COLON) keys++;
    else if (closes(code)) depth--;
    else if (opens(code) && ++depth > maxDepth) throw pastLimit("depth");
  }
  return keys;
}

function countKeptKeys(value: Json | undefined): number {
  if (typeof value !== "object" || value === null) return 0;
  let keys = 0;
  if (Array.isArray(value)) for (const item of value) keys += countKeptKeys(item);
  else for (const key in value) keys += 1 + countKeptKeys(value[key]);
  return keys;
}

/** The deepest value on `path` that exists, and how many segments led to it. */
function locate(text: string, path: readonly string[]): { start: number; end: number; found: number } {
  let start = 0;
  let found = 0;
  for (const key of path) {
    const member = findMember(text, start, key);
    if (!member) break;
    start = member.start;
    found++;
  }
  return { start, end: found === 0 ? text.length : valueEnd(text, start), found };
}

/** Where a member's key starts, and where its value does. */
function findMember(text: string, objectStart: number, key: string): { keyStart: number; start: number } | undefined {
  let at = skipSpace(text, objectStart);
  if (text[at] !== "{") return undefined;
  do {
    at = skipSpace(text, at + 1);
    if (text.charCodeAt(at) !== QUOTE) return undefined;
    const keyEnd = closingQuote(text, at) + 1;
    const start = skipSpace(text, skipSpace(text, keyEnd) + 1);
    const written = text.slice(at + 1, keyEnd - 1);
    if ((written.includes("\\") ? JSON.parse(`"${written}"`) : written) === key) return { keyStart: at, start };
    at = valueEnd(text, start);
  } while (text.charCodeAt(at) === COMMA);
  return undefined;
}

function valueEnd(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (opens(code)) depth++;
    else if (closes(code) ? depth-- === 0 : code === COMMA && depth === 0) return at;
  }
  return text.length;
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

function skipSpace(text: string, from: number): number {
  let at = from;
  while (text.charCodeAt(at) <= 0x20) at++;
  return at;
}

function opens(code: number): boolean {
  return code === 0x7b || code === 0x5b;
}

function closes(code: number): boolean {
  return code === 0x7d || code === 0x5d;
}
