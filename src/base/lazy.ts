import { createRequire } from "node:module";

/** Loads a CommonJS module at the moment of need, without making the caller asynchronous. */
export const load: (id: string) => unknown = createRequire(import.meta.url);

export function once<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => (made ??= { value: make() }).value;
}

/** The value under `key`, made and kept on first use. */
export function cached<K, V>(
  cache: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: () => V,
): V {
  let value = cache.get(key);
  if (value === undefined) cache.set(key, (value = make()));
  return value;
}
