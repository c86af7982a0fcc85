import fc from "fast-check";

const AWKWARD = ["__proto__", "constructor", "toJSON", "toJSON_", "10", "9", "", "A", "a", "../x", "\ud800", "\u200b"];

/** Text in any script, and the words on which JavaScript, JSON and file systems trip. */
export const anyText = fc.oneof(fc.constantFrom(...AWKWARD), fc.string(), fc.string({ unit: "binary", maxLength: 6 }));

/** JSON as `JSON.parse` gives it. */
export const anyJson = fc
  .letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(anyText, fc.double({ noNaN: true, noDefaultInfinity: true }), fc.constantFrom(null, true, false)),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.array(fc.tuple(anyText, tie("value")), { maxLength: 3 }).map(Object.fromEntries),
    ),
  }))
  .value.map((value) => JSON.parse(JSON.stringify(value)));

const anySchema = fc.letrec((tie) => ({
  schema: fc.record(
    {
      type: fc.subarray(["string", "object", "null"], { minLength: 1 }),
      required: fc.uniqueArray(anyText, { maxLength: 3 }),
      enum: fc.array(anyJson, { maxLength: 3 }),
      default: anyJson,
      items: fc.oneof({ maxDepth: 2 }, fc.constant(true), tie("schema")),
    },
    { requiredKeys: [], noNullPrototype: true },
  ),
})).schema;

const definitions = (fields) =>
  fc.uniqueArray(fc.record({ name: anyText, _meta: anyJson, ...fields }, { noNullPrototype: true }), {
    selector: ({ name }) => name,
    maxLength: 4,
  });

/** A surface as a lock stores it, with at least one tool. */
export const anySurface = fc.record({
  instructions: fc.array(fc.string({ unit: "binary", minLength: 1 }), { maxLength: 2 }),
  tools: definitions({ inputSchema: anySchema }).filter((tools) => tools.length > 0),
  prompts: definitions({}),
  templates: definitions({}),
});
