// Checks JSON in its bytes, and builds no values. It vouches only for plain JSON: valid, with no key twice in one object,
// keys of unescaped ASCII, and no white space but spaces and line feeds. Whatever else it meets is for `parseJson` to judge.

/** The offset that stands for "not plain". Nothing can be read there, so every later step gives it too. */
export const NOT_PLAIN = -1;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COLON = 0x3a;
const COMMA = 0x2c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const MINUS = 0x2d;
const PLUS = 0x2b;
const POINT = 0x2e;
const ZERO = 0x30;
const E = 0x65;
const WORDS = ["true", "false", "null"].map((word) => Buffer.from(word));
const ESCAPES = Uint8Array.from({ length: 256 }, (_, byte) => Number('"\\/bfnrt'.includes(String.fromCharCode(byte))));

/** Each key is compared with all before it in its object. */
const MOST_KEYS = 256;
/** Of the keys in the objects that are open. Two keys with one hash count as the same. */
const hashes: number[] = [];
let openKeys = 0;

export interface MemberReader {
  /** Takes the place of `endOfValue` for a member, whose key starts with the quote at `keyStart`. */
  endOfMember(bytes: Uint8Array, keyStart: number, valueStart: number, maxDepth: number): number;
}

export function isPlainObject(bytes: Uint8Array, maxDepth: number, reader?: MemberReader): boolean {
  openKeys = 0;
  return skipSpace(bytes, endOfObject(bytes, skipSpace(bytes, 0), maxDepth, reader)) === bytes.length;
}

export function endOfValue(bytes: Uint8Array, start: number, maxDepth: number): number {
  const first = bytes[start] ?? 0;
  if (first === QUOTE) return endOfString(bytes, start);
  if (first === OPEN_OBJECT) return endOfObject(bytes, start, maxDepth);
  if (first === OPEN_LIST) return endOfList(bytes, start, maxDepth);
  if (first < COLON) return endOfNumber(bytes, start);
  for (const word of WORDS) if (standsAt(bytes, start, word)) return start + word.length;
  return NOT_PLAIN;
}

export function endOfObject(bytes: Uint8Array, start: number, maxDepth: number, reader?: MemberReader): number {
  if (bytes[start] !== OPEN_OBJECT || maxDepth === 0) return NOT_PLAIN;
  const firstKey = openKeys;
  let at = skipSpace(bytes, start + 1);
  if (bytes[at] === CLOSE_OBJECT) return at + 1;
  for (;;) {
    const colon = skipSpace(bytes, endOfNewKey(bytes, at, firstKey));
    if (bytes[colon] !== COLON) return NOT_PLAIN;
    const value = skipSpace(bytes, colon + 1);
    const end = reader ? reader.endOfMember(bytes, at, value, maxDepth - 1) : endOfValue(bytes, value, maxDepth - 1);
    at = skipSpace(bytes, end);
    if (bytes[at] !== COMMA) break;
    at = skipSpace(bytes, at + 1);
  }
  openKeys = firstKey;
  return bytes[at] === CLOSE_OBJECT ? at + 1 : NOT_PLAIN;
}

export function standsAt(bytes: Uint8Array, start: number, expected: Uint8Array): boolean {
  for (let at = 0; at < expected.length; at++) if (bytes[start + at] !== expected[at]) return false;
  return true;
}

function endOfList(bytes: Uint8Array, start: number, maxDepth: number): number {
  if (maxDepth === 0) return NOT_PLAIN;
  let at = skipSpace(bytes, start + 1);
  if (bytes[at] === CLOSE_LIST) return at + 1;
  for (;;) {
    at = skipSpace(bytes, endOfValue(bytes, at, maxDepth - 1));
    if (bytes[at] !== COMMA) return bytes[at] === CLOSE_LIST ? at + 1 : NOT_PLAIN;
    at = skipSpace(bytes, at + 1);
  }
}

/** An escape could spell a key in two ways, and so could bytes that are not UTF-8. */
function endOfNewKey(bytes: Uint8Array, start: number, firstKey: number): number {
  if (bytes[start] !== QUOTE || openKeys - firstKey === MOST_KEYS) return NOT_PLAIN;
  let hash = 0;
  let at = start + 1;
  for (let byte = bytes[at] ?? 0; byte !== QUOTE; byte = bytes[++at] ?? 0) {
    if (byte < 0x20 || byte > 0x7e || byte === BACKSLASH) return NOT_PLAIN;
    hash = (hash * 131 + byte) & 0x3fffffff;
  }
  for (let index = firstKey; index < openKeys; index++) if (hashes[index] === hash) return NOT_PLAIN;
  hashes[openKeys++] = hash;
  return at + 1;
}

function endOfString(bytes: Uint8Array, start: number): number {
  for (let at = start + 1; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte === QUOTE) return at + 1;
    if (byte < 0x20 || (byte === BACKSLASH && !isEscape(bytes, ++at))) break;
  }
  return NOT_PLAIN;
}

function isEscape(bytes: Uint8Array, at: number): boolean {
  if (bytes[at] !== 0x75) return ESCAPES[bytes[at] ?? 0] === 1;
  for (let digit = at + 1; digit <= at + 4; digit++) {
    const letter = (bytes[digit] ?? 0) | 0x20;
    if (!isDigit(bytes[digit]) && (letter < 0x61 || letter > 0x66)) return false;
  }
  return true;
}

function endOfNumber(bytes: Uint8Array, start: number): number {
  let at = bytes[start] === MINUS ? start + 1 : start;
  at = bytes[at] === ZERO ? at + 1 : endOfDigits(bytes, at);
  if (bytes[at] === POINT) at = endOfDigits(bytes, at + 1);
  if (((bytes[at] ?? 0) | 0x20) !== E) return at;
  return endOfDigits(bytes, bytes[at + 1] === PLUS || bytes[at + 1] === MINUS ? at + 2 : at + 1);
}

function endOfDigits(bytes: Uint8Array, start: number): number {
  let at = start;
  while (isDigit(bytes[at])) at++;
  return at > start ? at : NOT_PLAIN;
}

function isDigit(byte = 0): boolean {
  return byte >= 0x30 && byte <= 0x39;
}

function skipSpace(bytes: Uint8Array, start: number): number {
  let at = start;
  while (at < bytes.length && (bytes[at] === 0x20 || bytes[at] === 0x0a)) at++;
  return at;
}
