import type { Ajv, ErrorObject, ValidateFunction } from "ajv";
import { Failure, messageOf } from "../../base/failure.js";
import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { cached } from "../../base/lazy.js";
import { toDialect } from "../../surface/dialect.js";
import { someSchema, subschemasOf } from "../../surface/schema-walk.js";
import { createAjv } from "./ajv.js";
import { repaired } from "./repair.js";

const ROOT = "https://tool.invalid/input";
const REFERENCES = ["$ref", "$dynamicRef", "$recursiveRef"];
const CAN_RUN_AWAY = [...REFERENCES, "pattern", "patternProperties", "format", "uniqueItems"];
const TESTED_ALONE = new Set(["anyOf", "oneOf", "if"]);

/** One input schema, compiled in its own dialect. No `$ref` is ever fetched. */
export class CompiledSchema {
  readonly root: JsonObject;
  readonly validate: ValidateFunction;
  /** Whether validating can take far longer than reading the arguments. */
  readonly canRunAway: boolean;
  readonly #ajv: Ajv;
  readonly #places = new Map<JsonObject, { pointer: string; base: string }>();
  readonly #branches = new Map<JsonObject, ValidateFunction>();
  readonly #targets = new Map<JsonObject, Json[]>();

  constructor(schema: Json | undefined) {
    if (!isObject(schema)) throw new Failure("schema", "it is not an object");
    const dialect = toDialect(schema.$schema);
    if (!dialect) throw new Failure("schema", "its $schema names no known dialect");
    try {
      this.root = repaired(schema, dialect);
      this.canRunAway = someSchema(this.root, (part) => CAN_RUN_AWAY.some((keyword) => keyword in part));
      const meta = someSchema(this.root, ({ $ref }) => typeof $ref === "string" && $ref.includes("//json-schema.org/"));
      this.#ajv = createAjv(dialect, { meta }).addSchema(this.root, ROOT);
      this.validate = this.#compile(ROOT);
      this.#place(this.root, "", ROOT);
      // Now rather than during a call: a timeout in the middle of compiling would leave ajv in pieces.
      this.#prepare(this.root);
    } catch (error) {
      throw new Failure("schema", messageOf(error).replace(` from id ${ROOT}`, ""));
    }
  }

  /** The schemas that `schema` refers to. */
  targetsOf(schema: JsonObject): Json[] {
    return this.#targets.get(schema) ?? [];
  }

  /** Whether `value` fits one branch of an `anyOf` or `oneOf`, or the test of an `if`. */
  fits(branch: Json | undefined, value: Json): boolean {
    return isObject(branch) ? (this.#branches.get(branch)?.(value) ?? true) : branch === true;
  }

  /** Why `value` does not fit one branch. */
  errorsIn(branch: JsonObject, value: Json): ErrorObject[] {
    const validate = this.#branches.get(branch);
    return validate?.(value) === false ? (validate.errors ?? []) : [];
  }

  #place(value: Json | undefined, pointer: string, outerBase: string): void {
    if (typeof value !== "object" || value === null) return;
    const id = isObject(value) ? value[this.#ajv.opts.schemaId] : undefined;
    const base = typeof id === "string" && URL.canParse(id, outerBase) ? this.#resolve(outerBase, id) : outerBase;
    if (isObject(value)) this.#places.set(value, { pointer, base });
    for (const [key, member] of Object.entries(value)) {
      this.#place(member, `${pointer}/${encodeURIComponent(key.replaceAll("~", "~0").replaceAll("/", "~1"))}`, base);
    }
  }

  #prepare(schema: JsonObject): void {
    const place = this.#places.get(schema);
    if (!place || this.#targets.has(schema)) return;
    const targets = REFERENCES.flatMap((keyword) => {
      const reference = schema[keyword];
      return typeof reference === "string" ? [this.#target(place.base, reference)] : [];
    });
    this.#targets.set(schema, targets);
    for (const target of targets) if (isObject(target)) this.#prepare(target);
    for (const { keyword, schema: child } of subschemasOf(schema)) {
      if (keyword === "$defs" || keyword === "definitions") continue;
      if (TESTED_ALONE.has(keyword))
        cached(this.#branches, child, () => this.#compile(`${ROOT}#${this.#places.get(child)?.pointer}`));
      this.#prepare(child);
    }
  }

  #target(base: string, reference: string): Json {
    const uri = this.#resolve(base, reference).replace(/#\/?$/, "");
    const anchor = uri.split("#")[1];
    const isRootAnchor = anchor !== undefined && [this.root.$anchor, this.root.$dynamicAnchor].includes(anchor);
    return isRootAnchor || uri === this.#places.get(this.root)?.base
      ? this.root
      : (this.#compile(this.#inRoot(uri)).schema as Json);
  }

  /** ajv knows the root under our key, whatever `$id` it gives itself. */
  #inRoot(uri: string): string {
    const own = `${this.#places.get(this.root)?.base}#/`;
    return uri.startsWith(own) ? `${ROOT}#/${uri.slice(own.length)}` : uri;
  }

  #resolve(base: string, reference: string): string {
    return this.#ajv.opts.uriResolver.resolve(base, reference).replace(/#$/, "");
  }

  #compile(uri: string): ValidateFunction {
    const validate = this.#ajv.getSchema(uri);
    if (!validate) throw new Error(`can't resolve reference ${uri.replace(ROOT, "")}`);
    return validate as ValidateFunction;
  }
}
