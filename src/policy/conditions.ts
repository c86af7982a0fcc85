import type { FuncKeywordDefinition, ValidateFunction } from "ajv";
import { Failure, messageOf } from "../base/failure.js";
import { type Json, type JsonObject, toList } from "../base/json.js";
import { mapSchemas, subschemasOf } from "../surface/schema-walk.js";
import { createAjv } from "./validation/ajv.js";
import { isWithin, type Roots, toHostTest, type Truth } from "./places.js";

export type Condition = (value: Json, roots: Roots) => Truth;

const KEYWORDS_OF = {
  string: ["within", "host", "pattern", "minLength", "maxLength", "format"],
  number: ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
  array: ["items", "prefixItems", "contains", "minItems", "maxItems", "uniqueItems"],
  object: ["properties", "required", "additionalProperties", "patternProperties", "propertyNames"],
};
const SAME_VALUE = new Set(["allOf", "anyOf", "oneOf", "not", "if", "then", "else"]);
const MEMBERS = new Set([
  "properties",
  "patternProperties",
  "additionalProperties",
  "items",
  "prefixItems",
  "contains",
]);
const EXPECTS = "x-expected-types";

/** One argument's schema in a rule's `when` or `unless`. Unlike a server's schema, it may hold no unknown keyword. */
export function compileCondition(schema: JsonObject, cwd: string): Condition {
  let isUndecided = false;
  let roots: Roots = [];
  const keyword = (name: string, toTest: (list: string[]) => (text: string) => Truth): FuncKeywordDefinition => ({
    keyword: name,
    errors: false,
    compile(value: unknown) {
      const test = toTest(toPlaces(name, value));
      return (data: unknown) => {
        const truth = typeof data === "string" ? test(data) : undefined;
        isUndecided ||= truth === undefined;
        return truth === true;
      };
    },
  });
  const keywords = [
    keyword("within", (folders) => (path) => isWithin(path, folders, cwd, roots)),
    keyword("host", toHostTest),
    {
      keyword: EXPECTS,
      errors: false,
      validate(types: string[], data: Json): boolean {
        isUndecided ||= types.length > 0 && !types.includes(typeOf(data));
        return true;
      },
    },
  ];
  let validate: ValidateFunction;
  try {
    validate = createAjv("2020-12", { strictSchema: true, allErrors: true, keywords })
      .removeKeyword("$async")
      .compile(mapSchemas(schema, withTypedMembers));
  } catch (error) {
    throw new Failure("rule", messageOf(error).replace("strict mode: ", ""));
  }

  const types = new Set(expectedTypes(schema));
  const test = (value: Json): Truth => {
    // JSON Schema lets a number pass `pattern`. In a rule, that would be a way around it.
    if (types.size > 0 && !types.has(typeOf(value))) return undefined;
    isUndecided = false;
    const fits = validate(value);
    return isUndecided ? undefined : fits;
  };
  return (value, given) => {
    roots = given;
    if (!Array.isArray(value) || !types.has("string") || types.has("array")) return test(value);
    const truths = new Set(value.map(test));
    return truths.size === 1 ? [...truths][0] : undefined;
  };
}

function toPlaces(keyword: string, value: unknown): string[] {
  const places = [value].flat();
  if (places.length === 0 || !places.every((place): place is string => typeof place === "string" && place !== "")) {
    throw new Error(`${keyword} takes a list of ${keyword === "host" ? "host globs" : "folders"}`);
  }
  // Each of these would never match, and so would switch a deny rule off in silence.
  if (places.some((place) => /^[~!]|\$\{/.test(place)))
    throw new Error(`${keyword} does not expand ~, ! or variables; write the value out`);
  if (keyword === "within" && places.some((place) => place.includes("*")))
    throw new Error("within takes folders, not globs");
  if (keyword === "host" && places.some((place) => /\/|^[^[]*:|[^ -~]/.test(place)))
    throw new Error("host takes host names in ASCII, without a scheme, port or path");
  return places;
}

/** A member of the wrong type is as undecidable as an argument of the wrong type. */
function withTypedMembers(schema: JsonObject): JsonObject {
  for (const { keyword, schema: member } of subschemasOf(schema))
    if (MEMBERS.has(keyword)) member[EXPECTS] = expectedTypes(member);
  return schema;
}

function expectedTypes(schema: JsonObject): string[] {
  return [
    ...([schema.type ?? []].flat() as string[]).map((type) => (type === "integer" ? "number" : type)),
    ...[...toList(schema.enum), ...(schema.const === undefined ? [] : [schema.const])].map(typeOf),
    ...Object.entries(KEYWORDS_OF).flatMap(([type, keywords]) =>
      keywords.some((keyword) => keyword in schema) ? [type] : [],
    ),
    ...subschemasOf(schema).flatMap((child) => (SAME_VALUE.has(child.keyword) ? expectedTypes(child.schema) : [])),
  ];
}

function typeOf(value: Json): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}
