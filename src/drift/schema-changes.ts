// Walks two schemas side by side. A difference that no rule explains is reported all the same.
import { isSame } from "../base/canonical.js";
import {
  isObject,
  type Json,
  type JsonObject,
  own,
  pointerTo,
  segmentsOf,
  toList,
  toObject,
  valueAt,
} from "../base/json.js";
import { SCHEMA_HOLDERS, SCHEMA_MAPS, someSchema } from "../surface/schema-walk.js";
import { type Difference, type Finding, found, quoted, SEVERITY_OF } from "./change.js";
import { differencesIn, reworded, unexplained, verbFor } from "./fields.js";
import {
  compareConstraint,
  type KeywordRule,
  missingFrom,
  ownerOf,
  respelled,
  ruleForValue,
  type SchemaPair,
  withTypeList,
} from "./schema-values.js";

const COMPOSITIONS = ["anyOf", "oneOf", "allOf"];
/** Under these, looser can mean stricter. */
const INVERTING = ["not", "if"];
const MOST_REFERENCES_FOLLOWED = 50;

/** `isClosed` says that the enforcer refuses undeclared properties by itself. */
export function compareSchemas(whole: Difference, isClosed: boolean): Finding[] {
  if (!isObject(whole.before) || !isObject(whole.after))
    return [found("constraint-changed", `${verbFor(whole)} schema`, whole)];
  return new SchemaComparison(whole.before, whole.after, isClosed).compare(whole, "");
}

class SchemaComparison {
  readonly #roots: [JsonObject, JsonObject];
  readonly #isClosed: boolean;
  readonly #followed = new Set<string>();

  constructor(before: JsonObject, after: JsonObject, isClosed: boolean) {
    this.#roots = [before, after];
    this.#isClosed = isClosed;
  }

  compare(difference: Difference, parameter: string): Finding[] {
    const { before, after, path } = difference;
    if (!isObject(before) || !isObject(after)) {
      return compareConstraint(
        { ...difference, key: segmentsOf(path).at(-1) ?? "" },
        { before: {}, after: {}, path, parameter },
      );
    }
    const pair = { before, after, path, parameter };
    const listed = { ...pair, before: withTypeList(before), after: withTypeList(after) };
    // Only when one side spells its types as anyOf does that spelling need undoing.
    if (
      !isSame(before.anyOf, after.anyOf) &&
      listed.before.anyOf === undefined &&
      listed.after.anyOf === undefined &&
      listed.before.type &&
      listed.after.type
    ) {
      const types = {
        path: pointerTo(path, after.anyOf ? "anyOf" : "type"),
        before: before.anyOf ?? before.type,
        after: after.anyOf ?? after.type,
      };
      return [
        ...(isSame(listed.before.type, listed.after.type) ? [respelled("a type", types)] : []),
        ...this.#compareKeywords(listed),
      ];
    }
    return this.#compareKeywords(pair);
  }

  #compareKeywords(pair: SchemaPair): Finding[] {
    return differencesIn(pair.before, pair.after, pair.path).flatMap((difference) => {
      const findings = this.#ruleFor(difference.key)?.(difference, pair) ?? [];
      return findings.length > 0 || isExplainedByProperties(difference, pair) ? findings : unexplained(difference);
    });
  }

  #ruleFor(keyword: string): KeywordRule | undefined {
    if (keyword === "description" || keyword === "title")
      return (difference, pair) => [reworded(keyword, difference, ownerOf(pair))];
    if (keyword === "properties") return this.#compareProperties;
    if (keyword === "required") return compareRequired;
    if (keyword === "additionalProperties") return this.#compareOthers;
    if (keyword === "$ref") return this.#compareReference;
    if (keyword === "$defs" || keyword === "definitions") return this.#compareShared;
    if (COMPOSITIONS.includes(keyword)) return this.#compareBranches;
    if (INVERTING.includes(keyword) || SCHEMA_MAPS.has(keyword)) return compareConstraint;
    if (SCHEMA_HOLDERS.has(keyword))
      return (difference, { parameter }) =>
        this.compare(difference, keyword === "items" ? `${parameter}[]` : parameter);
    return ruleForValue(keyword);
  }

  readonly #compareProperties: KeywordRule = (whole, pair) => {
    if (![whole.before, whole.after].every((side) => side === undefined || isObject(side)))
      return compareConstraint(whole, pair);
    // Closed arguments close only an object that has `properties`.
    const opened = whole.after === undefined ? compareConstraint(whole, pair) : [];
    const members = differencesIn(toObject(whole.before), toObject(whole.after), whole.path).flatMap(
      ({ key, ...difference }) => {
        const parameter = parameterIn(pair, key);
        if (difference.after === undefined)
          return [found("parameter-removed", `no longer has the parameter ${quoted(parameter)}`, difference)];
        if (difference.before !== undefined) return this.compare(difference, parameter);
        const need = toList(pair.after.required).includes(key) ? "required" : "optional";
        return [found(`${need}-parameter-added`, `has a new ${need} parameter ${quoted(parameter)}`, difference)];
      },
    );
    return [...opened, ...members];
  };

  readonly #compareOthers: KeywordRule = (difference, pair) => {
    const { before, after } = difference;
    if (isObject(before) && isObject(after)) return this.compare(difference, `${pair.parameter}.*`);
    const [from, to] = [this.#othersIn(pair.before), this.#othersIn(pair.after)];
    if (from === "constrained" || to === "constrained") {
      return from === "refused" ? [allowsOthers(difference, pair)] : compareConstraint(difference, pair);
    }
    if (from === to)
      return from === "refused" && this.#isComposed(pair) ? [] : [respelled("additionalProperties", difference)];
    return [
      to === "allowed"
        ? allowsOthers(difference, pair)
        : found("extra-properties-refused", `now refuses undeclared properties${ownerOf(pair)}`, difference),
    ];
  };

  #othersIn(schema: JsonObject): "allowed" | "refused" | "constrained" {
    const { additionalProperties: others } = schema;
    if (others === false) return "refused";
    if (others !== undefined) return others === true || isSame(others, {}) ? "allowed" : "constrained";
    const isSilent = !["patternProperties", "propertyNames", "unevaluatedProperties"].some(
      (keyword) => keyword in schema,
    );
    return this.#isClosed && isObject(schema.properties) && isSilent ? "refused" : "allowed";
  }

  /** In a composition, closing looks at several schemas together, which is not what `false` in one of them does. */
  #isComposed({ path, after }: SchemaPair): boolean {
    const joining = [...COMPOSITIONS, "then", "else", "dependentSchemas", "dependencies", "contains"];
    const joins = (schema: JsonObject): boolean =>
      joining.some((keyword) => keyword in schema) || ("$ref" in schema && "properties" in schema);
    const segments = segmentsOf(path).slice(1);
    if (segments.includes("$defs") || segments.includes("definitions"))
      return this.#roots.some((root) => someSchema(root, joins));
    const enclosing = segments.map((_segment, length) => toObject(valueAt(this.#roots[1], segments.slice(0, length))));
    return (
      [...enclosing, after].some(joins) ||
      toList(after.required).some((name) => own(toObject(after.properties), String(name as string)) === undefined)
    );
  }

  readonly #compareBranches: KeywordRule = (whole, pair) => {
    const { before, after, key, path } = whole;
    if (!Array.isArray(before) || !Array.isArray(after))
      return [found("constraint-changed", `${verbFor(whole)} ${key}${ownerOf(pair)}`, whole)];
    const [removed, added] = [missingFrom(after, before), missingFrom(before, after)];
    if (removed.length + added.length === 0)
      return before.length === after.length
        ? [respelled(`the order of ${key}`, whole)]
        : compareConstraint(whole, pair);
    return Array.from({ length: Math.max(removed.length, added.length) }, (_unused, index) => {
      const [from, to] = [removed[index], added[index]];
      const difference = {
        path: pointerTo(path, to === undefined ? before.indexOf(from ?? null) : after.indexOf(to)),
        before: from,
        after: to,
      };
      if (from !== undefined && to !== undefined) return this.compare(difference, pair.parameter);
      if (key === "allOf")
        return [
          found(
            to === undefined ? "constraint-removed" : "constraint-changed",
            `${verbFor(difference)} allOf constraint${ownerOf(pair)}`,
            difference,
          ),
        ];
      return [
        found(
          to === undefined ? "alternative-removed" : "alternative-added",
          `${verbFor(difference)} alternative${ownerOf(pair)}`,
          difference,
        ),
      ];
    }).flat();
  };

  readonly #compareShared: KeywordRule = (whole) =>
    differencesIn(toObject(whole.before), toObject(whole.after), whole.path).flatMap(({ key, ...difference }) =>
      difference.before === undefined || difference.after === undefined
        ? [found("reference-changed", `${verbFor(difference)} shared schema ${quoted(key)}`, difference)]
        : this.compare(difference, `#${key}`),
    );

  /** What matters is how the schema that is now meant differs from the one that was. */
  readonly #compareReference: KeywordRule = (difference, pair) => {
    const [from, to] = [targetOf(this.#roots[0], difference.before), targetOf(this.#roots[1], difference.after)];
    const route = JSON.stringify([difference.before, difference.after]);
    if (!from || !to || this.#followed.size > MOST_REFERENCES_FOLLOWED)
      return [found("constraint-changed", `${verbFor(difference)} $ref${ownerOf(pair)}`, difference)];
    const moved = found("reference-changed", `refers to another shared schema${ownerOf(pair)}`, difference);
    if (this.#followed.has(route)) return [moved];
    this.#followed.add(route);
    const inTarget = this.compare({ path: difference.path, before: from, after: to }, pair.parameter);
    return [moved, ...inTarget.filter(({ id }) => SEVERITY_OF[id] !== "cosmetic")];
  };
}

const compareRequired: KeywordRule = (difference, pair) => {
  const [before, after] = [toList(difference.before), toList(difference.after)];
  if (
    ![difference.before, difference.after].every(
      (side) => side === undefined || (Array.isArray(side) && side.every((name) => typeof name === "string")),
    )
  ) {
    return compareConstraint(difference, pair);
  }
  if (before.length + after.length === 0) return [respelled("an empty required list", difference)];
  const names = (other: Json[], list: Json[], adds: boolean): string[] =>
    (missingFrom(other, list) as string[])
      .filter((name) => !comesOrGoes(pair, name, adds))
      .map((name) => quoted(parameterIn(pair, name)));
  return [
    ...names(before, after, true).map((name) => found("parameter-now-required", `now requires ${name}`, difference)),
    ...names(after, before, false).map((name) =>
      found("parameter-now-optional", `no longer requires ${name}`, difference),
    ),
  ];
};

/** A required parameter that is added or removed is one change, and `properties` reports it. */
function isExplainedByProperties({ key, before, after }: Difference & { key: string }, pair: SchemaPair): boolean {
  return (
    key === "required" &&
    missingFrom(toList(before), toList(after)).length + missingFrom(toList(after), toList(before)).length > 0 &&
    isObject(pair.before.properties ?? pair.after.properties)
  );
}

function comesOrGoes({ before, after }: SchemaPair, name: string, comes: boolean): boolean {
  const [was, is] = [before, after].map(({ properties }) => own(toObject(properties), name) !== undefined);
  return was !== is && is === comes;
}

function allowsOthers(difference: Difference, pair: SchemaPair): Finding {
  return found("extra-properties-allowed", `now accepts undeclared properties${ownerOf(pair)}`, difference);
}

function parameterIn({ parameter }: SchemaPair, name: string): string {
  return parameter === "" ? name : `${parameter}.${name}`;
}

function targetOf(root: JsonObject, reference: Json | undefined): JsonObject | undefined {
  const target =
    typeof reference === "string" && reference.startsWith("#/") ? valueAt(root, segmentsOf(reference)) : undefined;
  return isObject(target) ? target : undefined;
}
