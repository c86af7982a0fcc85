export type Json = null | boolean | number | string | Json[] | JsonObject;
/** As in `JSON.stringify`, a member that is `undefined` is absent. */
export interface JsonObject {
  [key: string]: Json | undefined;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function toObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function toList(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

/** A member by an untrusted key: `constructor` must not find Object's. */
export function own<T>(object: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

export function mapValues<T, U>(
  object: Readonly<Record<string, T>>,
  map: (value: T, key: string) => U,
): Record<string, U> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));
}

export function pickBy<T>(
  object: Readonly<Record<string, T>>,
  keep: (key: string, value: T) => boolean,
): Record<string, T> {
  return Object.fromEntries(Object.entries(object).filter(([key, value]) => keep(key, value)));
}

export function omit(object: JsonObject, ...keys: string[]): JsonObject {
  return pickBy(object, (key) => !keys.includes(key));
}

export function keysOfBoth(first: JsonObject, second: JsonObject): string[] {
  return [...new Set([...Object.keys(first), ...Object.keys(second)])].toSorted();
}

/** Extends a JSON Pointer (RFC 6901). */
export function pointerTo(parent: string, key: string | number): string {
  return `${parent}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

export function segmentsOf(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((segment) => segment.replaceAll("~1", "/").replaceAll("~0", "~"));
}

export function valueAt(root: Json | undefined, segments: readonly string[]): Json | undefined {
  return segments.reduce<Json | undefined>(
    (value, segment) => (Array.isArray(value) ? value[Number(segment)] : own(toObject(value), segment)),
    root,
  );
}

/** Every key and every string in a value, each with its place. */
export function* textsIn(
  value: Json | undefined,
  path = "",
): Generator<{ path: string; text: string; isKey: boolean }> {
  if (typeof value === "string") yield { path, text: value, isKey: false };
  if (typeof value !== "object" || value === null) return;
  for (const [key, member] of Object.entries(value)) {
    if (isObject(value)) yield { path: pointerTo(path, key), text: key, isKey: true };
    yield* textsIn(member, pointerTo(path, key));
  }
}

/** Whether a key or a string in a value passes `test`. */
export function someText(value: Json | undefined, test: (text: string) => boolean): boolean {
  if (typeof value !== "object" || value === null) return typeof value === "string" && test(value);
  if (Array.isArray(value)) return value.some((element) => someText(element, test));
  return Object.keys(value).some((key) => test(key) || someText(value[key], test));
}
