// ajv, set up for schemas that other people wrote. It is loaded when the first schema is needed.
import type { Ajv, Options } from "ajv";
import { load } from "../../base/lazy.js";
import type { Dialect } from "../../surface/dialect.js";

const MODULE_OF: Record<Dialect, string> = {
  "draft-04": "ajv-draft-04",
  "draft-06": "ajv",
  "draft-07": "ajv",
  "2019-09": "ajv/dist/2019.js",
  "2020-12": "ajv/dist/2020.js",
};

const regExp = Object.assign((pattern: string) => toRegExp(pattern), { code: "toRegExp" });

/** A fresh instance for each schema, so that two which share an `$id` cannot meet. */
export function createAjv(dialect: Dialect, options: Options = {}): Ajv {
  const { default: Class } = load(MODULE_OF[dialect]) as { default: typeof Ajv };
  const { fullFormats } = load("ajv-formats/dist/formats.js") as typeof import("ajv-formats/dist/formats.js");
  const ajv = new Class({
    strict: false,
    meta: false,
    validateSchema: false,
    logger: false,
    verbose: true,
    ownProperties: true,
    inlineRefs: false,
    multipleOfPrecision: 9,
    formats: fullFormats,
    code: { regExp, optimize: false },
    ...options,
  });
  if (dialect === "draft-06" || dialect === "draft-04")
    for (const keyword of ["if", "then", "else"]) ajv.removeKeyword(keyword);
  return ajv;
}

/** `\p{L}` needs the u flag, which refuses the common `\:` and `[\w-.]`. So each pattern gets what works for it. */
export function toRegExp(pattern: string): RegExp {
  try {
    return new RegExp(pattern, "u");
  } catch {
    return /\\[pP]\{/.test(pattern) ? new RegExp(withStrictEscapes(pattern), "u") : new RegExp(pattern);
  }
}

function withStrictEscapes(pattern: string): string {
  return pattern.replace(
    /(\\[wdsWDS]|\\[pP]\{[^}]*\})-|\\([^A-Za-z0-9])/g,
    (_match, set: string | undefined, character: string | undefined) =>
      set ? `${set}\\x2d` : `\\u{${(character ?? "").charCodeAt(0).toString(16)}}`,
  );
}
