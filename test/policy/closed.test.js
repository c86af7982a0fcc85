import { expect, test } from "vitest";
import { faultsFor, object } from "../support/rulings.js";

const [A, B] = [object({ a: {} }), object({ b: {} })];
const kind = (name, properties) => object({ kind: { const: name }, ...properties }, { required: ["kind"] });

test.each([
  ["at the top", A, { a: 1 }, { x: 1 }, "x"],
  ["with no properties", object({}), {}, { x: 1 }, "x"],
  ["at depth", object({ o: object({ p: A }) }), { o: { p: { a: 1 } } }, { o: { p: { x: 1 } } }, "o.p.x"],
  ["in a list", object({ l: { items: A } }), { l: [{ a: 1 }] }, { l: [{}, { x: 1 }] }, "l[1].x"],
  ["in a tuple", object({ l: { prefixItems: [A, B] } }), { l: [{ a: 1 }, { b: 1 }] }, { l: [{ b: 1 }] }, "l[0].b"],
  ["in a map's values", { additionalProperties: A }, { k: { a: 1 } }, { k: { x: 1 } }, "k.x"],
  ["under a pattern", { patternProperties: { "^k": A } }, { k: { a: 1 } }, { k: { x: 1 } }, "k.x"],
  ["through $ref", { $ref: "#/$defs/A", $defs: { A } }, { a: 1 }, { x: 1 }, "x"],
  ["through an anchor", { $ref: "#it", $defs: { A: { ...A, $anchor: "it" } } }, { a: 1 }, { x: 1 }, "x"],
  ["through recursion", object({ n: { $ref: "#" } }), { n: { n: {} } }, { n: { n: { x: 1 } } }, "n.n.x"],
  ["through allOf", { allOf: [A, B] }, { a: 1, b: 1 }, { a: 1, x: 1 }, "x"],
  ["through anyOf", { anyOf: [A, B] }, { a: 1, b: 1 }, { x: 1 }, "x"],
  ["beside null", object({ o: { anyOf: [A, { type: "null" }] } }), { o: null }, { o: { x: 1 } }, "o.x"],
  ["beside an anyOf of required names", { ...A, anyOf: [{ required: ["a"] }] }, { a: 1 }, { a: 1, x: 1 }, "x"],
  [
    "that only another branch of oneOf declares",
    { oneOf: [kind("a", { a: {} }), kind("b", { b: {} })] },
    { kind: "b", b: 1 },
    { kind: "a", b: 1 },
    "b",
  ],
  [
    "beside what a condition adds at depth",
    // oxlint-disable-next-line no-thenable
    object({ o: A }, { if: { required: ["o"] }, then: object({ o: B }) }),
    { o: { a: 1, b: 1 } },
    { o: { x: 1 } },
    "o.x",
  ],
  ["named constructor", { anyOf: [A] }, {}, { constructor: 1 }, "constructor"],
  ["named __proto__", { anyOf: [A] }, {}, JSON.parse('{"__proto__":1}'), "__proto__"],
])("closed arguments refuse an undeclared property %s", (_where, schema, good, bad, path) => {
  const faultOf = faultsFor(schema);
  expect(faultOf(good)).toBe("allow");
  expect(faultOf(bad)).toContain(`argument '${path}' is not declared`);
  expect(faultsFor(schema, { mode: "schema" })(bad)).toBe("allow");
});

test.each([
  ["has no properties", { type: "object" }],
  ["admits others", { ...A, additionalProperties: true }],
  ["gives others a schema", { ...A, additionalProperties: { type: "object" } }],
  ["has a free-form alternative", { anyOf: [A, { type: "object" }] }],
  ["is opened by a part", { allOf: [A, { additionalProperties: {} }] }],
])("an object that %s stays open", (_why, schema) => {
  expect(faultsFor(object({ o: schema }))({ o: { x: { y: 1 } } })).toBe("allow");
});

test("the sentence names what is declared, whoever closed the schema", () => {
  const sentence = "argument 'pth' is not declared; the declared ones are 'path', 'mode'";
  const schema = object({ path: {}, mode: {} });
  expect(faultsFor(schema)({ pth: 1 })).toBe(sentence);
  expect(faultsFor({ ...schema, additionalProperties: false }, { mode: "schema" })({ pth: 1 })).toBe(sentence);
});

test("unchecked arguments need not fit, and their schema need not compile", () => {
  expect(faultsFor({ $ref: "#/absent", required: ["a"] }, { mode: "unchecked" })({ x: 1 })).toBe("allow");
});
