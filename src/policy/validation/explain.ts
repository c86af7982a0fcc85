// Says in one sentence what an argument must be, so that a model can correct itself. It quotes only the approved
// schema and the caller's own values.
import type { ErrorObject } from "ajv";
import { isObject, type Json, type JsonObject, own, segmentsOf, toList, toObject } from "../../base/json.js";
import { count, listSome, shorten } from "../../base/words.js";
import type { CompiledSchema } from "./compiled-schema.js";
import type { Undeclared } from "./undeclared.js";

const NOUN_OF: Record<string, string> = {
  string: "a string",
  integer: "an integer",
  number: "a number",
  boolean: "a boolean",
  array: "an array",
  object: "an object",
  null: "null",
};
const MOST_ALTERNATIVES = 25;

export function explainErrors(compiled: CompiledSchema, errors: readonly ErrorObject[], outer: string[] = []): string {
  const tagged = explainTaggedUnion(compiled, errors.at(-1), outer);
  if (tagged) return tagged;
  const error = mostTelling(errors);
  const path = [...outer, ...segmentsOf(error?.instancePath ?? "")];
  const schema = toObject(error?.parentSchema);
  const params = (error?.params ?? {}) as Record<string, string | undefined>;
  const declared = toObject(schema.properties);
  const extra = params.additionalProperty ?? params.unevaluatedProperty;
  if (extra !== undefined) return explainUndeclared({ path: [...path, extra], declared: Object.keys(declared) });
  if (params.missingProperty !== undefined) {
    const expected = describe(compiled, own(declared, params.missingProperty));
    return `${subjectAt([...path, params.missingProperty])} is required${expected ? ` and must be ${expected}` : ""}`;
  }
  const expected = error && isDescribed(error) ? describe(compiled, schema) : undefined;
  const demand = expected
    ? `must be ${expected}`
    : error?.keyword === "false schema"
      ? "is not allowed"
      : (error?.message ?? "must fit the schema");
  return `${subjectAt(path)} ${demand}, got ${describeValue(error?.data as Json)}`;
}

export function explainUndeclared({ path, declared }: Undeclared): string {
  const known =
    declared.length === 0
      ? "none is declared"
      : `the declared ones are ${listSome(declared.map(quote), MOST_ALTERNATIVES)}`;
  return `${subjectAt(path)} is not declared; ${known}`;
}

/** Where a constant tells the branches of a union apart, the errors of the other branches would only mislead. */
function explainTaggedUnion(
  compiled: CompiledSchema,
  error: ErrorObject | undefined,
  outer: string[],
): string | undefined {
  const data: unknown = error?.data;
  if ((error?.keyword !== "anyOf" && error?.keyword !== "oneOf") || !isObject(data)) return undefined;
  const path = [...outer, ...segmentsOf(error.instancePath)];
  const tagged = toList(error.schema as Json)
    .filter(isObject)
    .filter(({ type }) => type !== "null")
    .map((branch) => ({ branch, tags: tagsOf(compiled, branch) }));
  const key = [...(tagged[0]?.tags.keys() ?? [])].find((name) => tagged.every(({ tags }) => tags.has(name)));
  if (key === undefined) return undefined;
  const given = own(data, key);
  const [meant, another] = tagged.filter(({ tags }) => tags.get(key) === given);
  if (meant) return another ? undefined : explainErrors(compiled, compiled.errorsIn(meant.branch, data), path);
  const choices = listSome(
    tagged.map(({ tags }) => quote(tags.get(key) ?? null)),
    MOST_ALTERNATIVES,
  );
  return `${subjectAt([...path, key])} must be one of ${choices}${given === undefined ? "" : `, got ${describeValue(given)}`}`;
}

function tagsOf(compiled: CompiledSchema, branch: JsonObject): Map<string, Json> {
  const properties = [branch, ...compiled.targetsOf(branch)].flatMap((part) =>
    Object.entries(toObject(toObject(part).properties)),
  );
  return new Map(
    properties.flatMap(([name, schema]) => {
      const { const: constant, enum: choices } = toObject(schema);
      const [tag, another] = constant === undefined ? toList(choices) : [constant];
      return tag === undefined || typeof tag === "object" || another !== undefined ? [] : [[name, tag]];
    }),
  );
}

/** ajv lists the errors of each branch and then that of the union. An error deeper in the value shows which was meant. */
function mostTelling(errors: readonly ErrorObject[]): ErrorObject | undefined {
  const depthOf = ({ instancePath, params }: ErrorObject): number =>
    segmentsOf(instancePath).length + ("missingProperty" in params || "additionalProperty" in params ? 0.5 : 0);
  const notDiscriminators = errors.filter(({ keyword }) => keyword !== "const");
  const deepest = notDiscriminators.toSorted((first, second) => depthOf(second) - depthOf(first))[0];
  const last = errors.at(-1);
  return deepest && last && depthOf(deepest) > depthOf(last) ? deepest : last;
}

function isDescribed({ keyword, params, data }: ErrorObject): boolean {
  if (keyword === "anyOf" || keyword === "oneOf") return !params.passingSchemas && !isObject(data);
  return /^(type|enum|const|pattern|format|multipleOf|uniqueItems|(min|max)(imum|Length|Items)|exclusiveM\w+)$/.test(
    keyword,
  );
}

function describe(compiled: CompiledSchema, schema: Json | undefined, depth = 0): string | undefined {
  if (!isObject(schema) || depth > 4) return undefined;
  if (schema.const !== undefined) return quote(schema.const);
  if (Array.isArray(schema.enum)) return `one of ${listSome(schema.enum.map(quote), MOST_ALTERNATIVES)}`;
  const nouns = Object.entries(NOUN_OF).flatMap(([type, noun]) => ([schema.type].flat().includes(type) ? [noun] : []));
  const limits = limitsOf(schema);
  if (nouns.length + limits.length > 0) return [nouns.join(" or ") || "a value", limits.join(" and ")].join(" ").trim();
  const alternatives = [...toList(schema.anyOf ?? schema.oneOf), ...compiled.targetsOf(schema)].slice(0, 8);
  return (
    [...new Set(alternatives.flatMap((branch) => describe(compiled, branch, depth + 1) ?? []))].join(" or ") ||
    undefined
  );
}

function limitsOf(schema: JsonObject): string[] {
  const number = (keyword: string): number | undefined => {
    const value = schema[keyword];
    return typeof value === "number" && Math.abs(value) !== Number.MAX_SAFE_INTEGER ? value : undefined;
  };
  // Draft-04 marks a bound as exclusive with a flag beside it.
  const [min, above] =
    schema.exclusiveMinimum === true ? [undefined, number("minimum")] : [number("minimum"), number("exclusiveMinimum")];
  const [max, below] =
    schema.exclusiveMaximum === true ? [undefined, number("maximum")] : [number("maximum"), number("exclusiveMaximum")];
  return [
    min !== undefined && max !== undefined ? `between ${min} and ${max}` : range(min, max, String),
    above !== undefined && `greater than ${above}`,
    below !== undefined && `less than ${below}`,
    number("multipleOf") !== undefined && `that is a multiple of ${number("multipleOf")}`,
    range(number("minLength"), number("maxLength"), (amount) => count(amount, "character")),
    range(number("minItems"), number("maxItems"), (amount) => count(amount, "item")),
    schema.uniqueItems === true && "without duplicates",
    typeof schema.pattern === "string" && `matching ${shorten(schema.pattern, 200)}`,
    typeof schema.format === "string" && `in the format ${schema.format}`,
  ].filter((limit) => typeof limit === "string");
}

function range(
  min: number | undefined,
  max: number | undefined,
  amountOf: (amount: number) => string,
): string | undefined {
  if (max === undefined) return min === undefined ? undefined : `of at least ${amountOf(min)}`;
  return min === undefined ? `of at most ${amountOf(max)}` : `of ${min} to ${amountOf(max)}`;
}

function subjectAt(path: readonly string[]): string {
  const name = path.map((key, index) => (index === 0 ? key : /^\d+$/.test(key) ? `[${key}]` : `.${key}`)).join("");
  return path.length === 0 ? "the arguments" : `argument '${shorten(name, 200)}'`;
}

export function describeValue(value: Json | undefined): string {
  if (Array.isArray(value)) return `an array of ${count(value.length, "item")}`;
  if (isObject(value)) return "an object";
  return value === null || value === undefined ? "null" : `${typeof value} ${quote(value)}`;
}

function quote(value: Json): string {
  return typeof value === "string" ? `'${shorten(value, 80)}'` : shorten(JSON.stringify(value), 80);
}
