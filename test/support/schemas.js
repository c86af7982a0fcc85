// Random definitions over a small vocabulary, so that two of them often nearly agree.
import fc from "fast-check";

const name = fc.constantFrom("a", "b", "c");
const type = fc.constantFrom("string", "integer", "number", "object", "array", "null");
const some = (fields) =>
  fc
    .subarray(Object.keys(fields), { maxLength: Math.min(4, Object.keys(fields).length) })
    .chain((keys) => fc.record(pick(fields, keys), PLAIN));
const pick = (fields, keys) => Object.fromEntries(keys.map((key) => [key, fields[key]]));
const PLAIN = { noNullPrototype: true };

export const LABELS = ["http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema"];

export const argument = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom("", "a", "abc", 0, 1, 1.5, -1, 7, null),
    fc.dictionary(name, tie("value"), PLAIN),
    fc.array(tie("value"), { maxLength: 2 }),
  ),
})).value;

function schemaOfDepth(depth) {
  const flat = {
    type: fc.oneof(type, fc.uniqueArray(type, { minLength: 1, maxLength: 2 })),
    description: fc.constantFrom("One.", "Two."),
    enum: fc.uniqueArray(fc.constantFrom("a", "abc", 1, null), { minLength: 1 }),
    required: fc.uniqueArray(name),
    minimum: fc.constantFrom(0, 1, -Number.MAX_SAFE_INTEGER),
    maximum: fc.constantFrom(1, Number.MAX_SAFE_INTEGER),
    minLength: fc.constantFrom(0, 1),
    additionalProperties: fc.constantFrom(true, false, {}),
  };
  if (depth === 0) return some(flat);
  const inner = schemaOfDepth(depth - 1);
  const properties = fc.dictionary(name, inner, PLAIN);
  const branches = fc.array(fc.oneof(inner, fc.record({ type }, PLAIN)), { minLength: 1, maxLength: 3 });
  return fc.oneof(
    some({ ...flat, properties, items: inner, anyOf: branches, oneOf: branches, allOf: branches, not: inner }),
    fc.record({ properties, additionalProperties: fc.boolean() }, { ...PLAIN, requiredKeys: ["properties"] }),
    fc.record({ anyOf: branches }, PLAIN),
    fc.constant({ $ref: "#/$defs/a" }),
  );
}

export const schema = fc
  .tuple(schemaOfDepth(2), fc.dictionary(name, schemaOfDepth(1), PLAIN), schemaOfDepth(0), fc.boolean())
  .map(([root, properties, shared, isPlain]) => ({
    ...(isPlain ? { properties: { ...properties, c: root } } : root),
    $defs: { a: { ...shared, properties: { a: {} } } },
  }));

const hint = fc.boolean();
const text = fc.constantFrom("One.", "Two.", "");
const tool = fc.record(
  {
    name,
    description: text,
    inputSchema: schema,
    outputSchema: schemaOfDepth(1),
    annotations: some({ readOnlyHint: hint, destructiveHint: hint, openWorldHint: hint, title: text }),
    execution: some({ taskSupport: fc.constantFrom("forbidden", "optional") }),
  },
  { ...PLAIN, requiredKeys: ["name", "inputSchema"] },
);
const parameter = fc.record({ name, required: hint, description: text }, { ...PLAIN, requiredKeys: ["name"] });
const few = (item) => fc.array(item, { maxLength: 2 });

export const storedSurface = fc.record({
  serverInfo: few(fc.record({ name }, PLAIN)),
  instructions: few(fc.constantFrom("One.", "Two.")),
  tools: fc.array(tool, { minLength: 1, maxLength: 3 }),
  prompts: few(fc.record({ name, arguments: few(parameter) }, PLAIN)),
  templates: few(fc.record({ name, uriTemplate: text }, PLAIN)),
});

/** Every object and list in a value, itself included. */
export const containersIn = (value) =>
  typeof value === "object" && value !== null ? [value, ...Object.values(value).flatMap(containersIn)] : [];

export const KEYWORDS = (
  "$defs $ref $schema _meta __proto__ additionalProperties allOf annotations anyOf arguments const default description enum " +
  "execution inputSchema items maximum not oneOf outputSchema properties readOnlyHint required title type"
).split(" ");

/** Sets or deletes one member, anywhere in a surface's definitions and of any shape. It may leave them malformed. */
export const edit = (values) =>
  fc
    .tuple(fc.nat(), fc.nat(), fc.option(fc.constantFrom(...KEYWORDS), { freq: 2 }), values)
    .map(([where, which, keyword, value]) =>
      Object.assign(
        (stored) => {
          const containers = Object.values(stored).flat().flatMap(containersIn);
          const target = containers[where % containers.length];
          const keys = Object.keys(target).filter((key) => key !== "name");
          const key = Array.isArray(target)
            ? which % (target.length + 1)
            : (keyword ?? keys[which % keys.length] ?? "x");
          if (value !== undefined)
            Object.defineProperty(target, key, {
              value: structuredClone(value),
              enumerable: true,
              writable: true,
              configurable: true,
            });
          else if (Array.isArray(target)) target.reverse();
          else delete target[key];
        },
        { [fc.toStringMethod]: () => JSON.stringify({ where, which, keyword, value }) },
      ),
    );

/** A copy with no shared parts, after these edits. */
export function edited(stored, edits) {
  const copy = JSON.parse(JSON.stringify(stored));
  for (const apply of edits) apply(copy);
  return copy;
}
