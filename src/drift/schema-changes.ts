// Walks two schemas side by side. A difference that no rule explains is reported all the same.
import { isSame } from "../base/canonical.js";
import {
  isObject,
  type Json,
  type JsonObject,
  own,
  segmentsOf,
  textsIn,
  toList,
  toObject,
  valueAt,
} from "../base/json.js";
import { once } from "../base/lazy.js";
import { SCHEMA_HOLDERS, SCHEMA_MAPS, someSchema } from "../surface/schema-walk.js";
import { type Difference, type Finding, found, quoted, SEVERITY_OF } from "./change.js";
import { differencesIn, reworded, unexplained, verbFor } from "./fields.js";
import { compareBranches, compareReshaped, COMPOSITIONS } from "./schema-branches.js";
import { compareProperties, compareRequired, isExplainedByProperties } from "./schema-parameters.js";
import {
  compareConstraint,
  type KeywordRule,
  ownerOf,
  respelled,
  ruleForValue,
  type SchemaPair,
} from "./schema-values.js";

const JOINING = [...COMPOSITIONS, "then", "else", "dependentSchemas", "dependencies", "contains"];
/** Under these, looser can mean stricter. */
const INVERTING = ["not", "if"];
const MOST_REFERENCES_FOLLOWED = 50;

/** `isClosed` says that the enforcer refuses undeclared properties by itself. */
export function compareSchemas(whole: Difference, isClosed: boolean): Finding[] {
  if (!isObject(whole.before) || !isObject(whole.after))
    return [found("constraint-changed", `${verbFor(whole)} schema`, whole)];
  const findings = new SchemaComparison(whole.before, whole.after, isClosed).compare(whole, "");
  // A reference into a list of branches means another schema once that list is spelled differently.
  const countsBranches = once(() =>
    [...textsIn([whole.before ?? null, whole.after ?? null])].some(
      ({ path, text }) => path.endsWith("/$ref") && /\/(any|one|all)Of\/|%/.test(text),
    ),
  );
  return findings.flatMap((finding) =>
    finding.id === "schema-respelled" && /\/(type|\w+Of)$/.test(finding.path) && countsBranches()
      ? found("schema-restructured", "moves a schema that a $ref may point to", finding as Difference)
      : finding,
  );
}

class SchemaComparison {
  readonly #roots: [JsonObject, JsonObject];
  readonly #isClosed: boolean;
  readonly #followed = new Set<string>();
  readonly #joinsAnywhere = once(() => this.#roots.some((root) => someSchema(root, joins)));

  constructor(before: JsonObject, after: JsonObject, isClosed: boolean) {
    this.#roots = [before, after];
    this.#isClosed = isClosed;
  }

  readonly compare = (difference: Difference, parameter: string): Finding[] => {
    const { before, after, path } = difference;
    if (!isObject(before) || !isObject(after)) {
      return compareConstraint(
        { ...difference, key: quoted(segmentsOf(path).at(-1) ?? "") },
        { before: {}, after: {}, path, parameter },
      );
    }
    const pair = { before, after, path, parameter };
    return compareReshaped(pair, this.#compareKeywords) ?? this.#compareKeywords(pair);
  };

  readonly #compareKeywords = (pair: SchemaPair): Finding[] =>
    differencesIn(pair.before, pair.after, pair.path).flatMap((difference) => {
      const findings = this.#ruleFor(difference.key)?.(difference, pair) ?? [];
      return findings.length > 0 || isExplainedByProperties(difference, pair) ? findings : unexplained(difference);
    });

  #ruleFor(keyword: string): KeywordRule | undefined {
    if (keyword === "description" || keyword === "title")
      return (difference, pair) => [reworded(keyword, difference, ownerOf(pair))];
    if (keyword === "properties") return compareProperties(this.compare);
    if (keyword === "required") return compareRequired;
    if (keyword === "additionalProperties") return this.#compareOthers;
    if (keyword === "$ref") return this.#compareReference;
    if (keyword === "$defs" || keyword === "definitions") return this.#compareShared;
    if (COMPOSITIONS.includes(keyword)) return compareBranches(this.compare);
    if (INVERTING.includes(keyword) || SCHEMA_MAPS.has(keyword)) return compareConstraint;
    if (SCHEMA_HOLDERS.has(keyword))
      return (difference, { parameter }) =>
        this.compare(difference, keyword === "items" ? `${parameter}[]` : parameter);
    return ruleForValue(keyword);
  }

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
    const segments = segmentsOf(path).slice(1);
    if (segments.includes("$defs") || segments.includes("definitions")) return this.#joinsAnywhere();
    const enclosing = segments.map((_segment, length) => toObject(valueAt(this.#roots[1], segments.slice(0, length))));
    return (
      [...enclosing, after].some(joins) ||
      toList(after.required).some((name) => own(toObject(after.properties), String(name as string)) === undefined)
    );
  }

  readonly #compareShared: KeywordRule = (whole) =>
    [whole.before, whole.after].every((side) => side === undefined || isObject(side))
      ? differencesIn(toObject(whole.before), toObject(whole.after), whole.path).flatMap(({ key, ...difference }) =>
          difference.before === undefined || difference.after === undefined
            ? [found("reference-changed", `${verbFor(difference)} shared schema ${quoted(key)}`, difference)]
            : this.compare(difference, `#${key}`),
        )
      : [];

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

function joins(schema: JsonObject): boolean {
  return JOINING.some((keyword) => keyword in schema) || ("$ref" in schema && "properties" in schema);
}

function allowsOthers(difference: Difference, pair: SchemaPair): Finding {
  return found("extra-properties-allowed", `now accepts undeclared properties${ownerOf(pair)}`, difference);
}

function targetOf(root: JsonObject, reference: Json | undefined): JsonObject | undefined {
  const target =
    typeof reference === "string" && reference.startsWith("#/") ? valueAt(root, segmentsOf(reference)) : undefined;
  return isObject(target) ? target : undefined;
}
