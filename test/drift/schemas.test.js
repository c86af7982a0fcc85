import { describe, expect, test } from "vitest";
import { changesOf, idsOf, toolChanges, withParameter } from "../support/drift.js";

const input = (before, after, options) => toolChanges({ inputSchema: before }, { inputSchema: after }, options);
const parameter = (before, after) => changesOf(withParameter(before), withParameter(after));
const [text, nothing, to] = [{ type: "string" }, { type: "null" }, { properties: { to: {} } }];
const link = { type: "string", format: "uri" };
const tagged = (kind, more) => ({ type: "object", properties: { kind: { const: kind }, ...more } });

describe("cosmetic is only for what is provably the same", () => {
  test.for([
    ["safe-integer bounds", { type: "integer" }, { type: "integer", minimum: -(2 ** 53 - 1), maximum: 2 ** 53 - 1 }],
    ["a list of one type", text, { type: ["string"] }],
    ["reordered branches", { oneOf: [link, nothing] }, { oneOf: [nothing, link] }],
    ["a minLength of 0", text, { ...text, minLength: 0 }],
    ["an empty required list", to, { ...to, required: [] }],
    ["additionalProperties dropped while arguments are closed", { ...to, additionalProperties: false }, to],
  ])("%s is", ([, before, after]) => {
    expect(new Set(parameter(before, after).map(({ severity }) => severity))).toEqual(new Set(["cosmetic"]));
  });

  test.for([
    ["an unknown $schema", {}, { $schema: "Read this first" }],
    ["a type that is free text", { type: 1 }, { type: "1" }],
    ["reordered prefixItems", { prefixItems: [text, nothing] }, { prefixItems: [nothing, text] }],
    ["a reordered default", { default: { required: ["a", "b"] } }, { default: { required: ["b", "a"] } }],
    ["another branch doubled under oneOf", { oneOf: [text, text, nothing] }, { oneOf: [text, nothing, nothing] }],
    ["additionalProperties dropped from a free-form object", { additionalProperties: false }, {}],
    [
      "additionalProperties dropped in a composition",
      { allOf: [{ ...to, additionalProperties: false }] },
      { allOf: [to] },
    ],
    [
      "reordered branches that a $ref counts",
      { anyOf: [link, nothing], items: { $ref: "#/properties/to/anyOf/0" } },
      { anyOf: [nothing, link], items: { $ref: "#/properties/to/anyOf/0" } },
    ],
  ])("%s is not", ([, before, after]) => {
    expect(parameter(before, after)[0].severity).toMatch(/medium|high/);
  });

  test("additionalProperties dropped is more power when arguments are not closed", () => {
    expect(idsOf(input({ ...to, additionalProperties: false }, to, { isClosed: false }))).toEqual([
      "extra-properties-allowed",
    ]);
  });
});

describe("a stricter part that can make a looser whole is high", () => {
  const short = { ...text, maxLength: 3 };
  const shared = (schema, rest) => ({ $defs: { a: schema }, ...rest });
  const reference = { $ref: "#/$defs/a" };

  test.for([
    ["an overlapping oneOf branch removed", { oneOf: [text, short] }, { oneOf: [text] }],
    ["or tightened", { oneOf: [text, short] }, { oneOf: [text, { ...short, maxLength: 1 }] }],
    ["integers among numbers", { oneOf: [{ type: "number" }, { type: "integer" }] }, { oneOf: [{ type: "number" }] }],
    ["a tag that may be left out", { oneOf: [tagged("a"), tagged("b")] }, { oneOf: [tagged("a")] }],
    ["a shared schema under not", shared(text, { not: reference }), shared(short, { not: reference })],
    ["a shared schema in a oneOf", shared(text, { oneOf: [reference, {}] }), shared(short, { oneOf: [reference, {}] })],
    [
      "a parameter that a $ref under not points to",
      { properties: { a: text }, not: { $ref: "#/properties/a" } },
      { properties: { a: short }, not: { $ref: "#/properties/a" } },
    ],
    ["a counted contains", { contains: text, maxContains: 1 }, { contains: short, maxContains: 1 }],
    ["a new nullable", text, { ...text, nullable: true }],
    ["new prefixItems", { items: false }, { items: false, prefixItems: [{}] }],
    [
      "new patternProperties",
      { additionalProperties: text },
      { additionalProperties: text, patternProperties: { a: {} } },
    ],
    [
      "an else that opens closed arguments",
      { ...to, if: false },
      { ...to, if: false, else: { additionalProperties: true } },
    ],
  ])("%s", ([, before, after]) => {
    expect(idsOf(input(before, after))).toEqual(["constraint-changed"]);
  });

  const [a, b] = ["a", "b"].map((kind) => ({ ...tagged(kind), required: ["kind"] }));
  test.for([
    ["types", { oneOf: [text, nothing] }, { oneOf: [short, nothing] }],
    ["values", { oneOf: [{ const: 1 }, { enum: [2, 3] }] }, { oneOf: [{ const: 1 }] }],
    ["tags", shared(a, { oneOf: [reference, b] }), shared(a, { oneOf: [reference] })],
  ])("but not where branches exclude each other by their %s", ([, before, after]) => {
    expect(input(before, after)).toMatchObject([{ severity: "low" }]);
  });

  test("nor in a parameter that stands apart from them", () => {
    const beside = (schema) => shared(text, { properties: { a: { not: reference }, b: schema } });
    expect(idsOf(input(beside(text), beside(short)))).toEqual(["bound-tightened"]);
  });
});

test("a change deep inside names its parameter and its place", () => {
  const edits = (maxLength) => ({ properties: { edits: { items: { properties: { "a/b": { maxLength } } } } } });
  expect(input(edits(5), edits(9))).toEqual([
    {
      id: "bound-loosened",
      severity: "high",
      kind: "tool",
      name: "send",
      message: "send has a looser maxLength for 'edits[].a/b'",
      path: "/inputSchema/properties/edits/items/properties/a~1b/maxLength",
      before: 5,
      after: 9,
    },
  ]);
});

test.for([
  ["a new required parameter is one change", {}, { ...to, required: ["to"] }, ["required-parameter-added"]],
  ["a lower bound loosens downwards", { minimum: 1 }, { minimum: 0 }, ["bound-loosened"]],
  [
    "a tighter bound under not is no less power",
    { not: { maximum: 9 } },
    { not: { maximum: 1 } },
    ["constraint-changed"],
  ],
  ["a shared schema is compared too", { $defs: { a: text } }, { $defs: { a: nothing } }, ["type-changed"]],
  ["a schema made nullable gains one alternative", link, { anyOf: [link, nothing] }, ["alternative-added"]],
  ["an inlined reference is one change", { $ref: "#/$defs/a" }, tagged("a"), ["schema-restructured"]],
  [
    "a pattern for other properties opens closed arguments",
    to,
    { ...to, patternProperties: { ".*": {} } },
    ["extra-properties-allowed"],
  ],
  [
    "so does a word beside a $ref",
    { $ref: "#/$defs/a" },
    { $ref: "#/$defs/a", additionalProperties: {} },
    ["extra-properties-allowed"],
  ],
  ["a keyword that no rule knows is shown", {}, { "x-note": "Hello" }, ["field-changed"]],
  [
    "branches pair off by their tags, not their places",
    { oneOf: [tagged("a"), tagged("b")] },
    { oneOf: [tagged("c"), tagged("b", { cc: {} }), tagged("a")] },
    ["alternative-added", "optional-parameter-added"],
  ],
])("%s", ([, before, after, ids]) => {
  expect(idsOf(parameter(before, after))).toEqual(ids);
});

test("a moved reference shows how its target differs, and a recursive one ends", () => {
  const node = (name, maxLength) => ({ properties: { next: { $ref: `#/$defs/${name}` }, text: { maxLength } } });
  const pointingTo = (name) => ({
    $defs: { a: node("a", 1), b: node("b", 2) },
    properties: { to: { $ref: `#/$defs/${name}` } },
  });
  expect(input(pointingTo("a"), pointingTo("b"))[0].message).toBe("send has a looser maxLength for 'to.text'");
});

test("a list of changes does not repeat a long key or a long list in each of them", () => {
  const names = Array.from({ length: 900 }, (_unused, index) => `p${index}`);
  const nested = (inner) => ({ properties: { ["k".repeat(100_000)]: { properties: inner } } });
  const pairs = [
    [nested({}), nested(Object.fromEntries(names.map((name) => [name, {}])))],
    [{}, { required: names }],
  ];
  for (const pair of pairs) expect(JSON.stringify(input(...pair)).length).toBeLessThan(300_000);
});
