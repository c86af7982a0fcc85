import { expect, test } from "vitest";
import { Policy } from "../../src/policy/policy.js";
import { toDefinition } from "../../src/surface/definition.js";
import { rulingsFor } from "../support/rulings.js";

const outcomeOf = (rules, args) => rulingsFor({}, { rules })(args).outcome;

/** Each way to write a rule that forbids by one condition must agree on whether it holds, fails or is undecided. */
function truthOf(condition, value) {
  const clause = { a: condition };
  const outcomes = [
    [{ deny: "t", when: clause }],
    [{ allow: "t", unless: clause }, { deny: "t" }],
    [{ deny: "t", unless: clause }],
    [{ allow: "t", when: clause }, { deny: "t" }],
  ].map((rules) => outcomeOf(rules, { a: value }));
  const truths = {
    "deny deny allow allow": "holds",
    "allow allow deny deny": "fails",
    "deny deny deny deny": "undecided",
  };
  return truths[outcomes.join(" ")] ?? outcomes;
}

const exceptionsTo = (truth, condition, values) => values.filter((value) => truthOf(condition, value) !== truth);

test.each([
  ["holds", "paths inside", ["docs", "docs/a.md", "./docs/a/../b", "/project/docs/a", "docs/..a", "/srv/a"]],
  ["holds", "a list that is all inside", [["docs/a", "docs/b"]]],
  ["fails", "paths outside", [".", "docs/..", "docs/../.env", "docs-old/a", "/docs/a", "../project2/docs", ["a", "b"]]],
  ["undecided", "what a server may expand", ["~", "~/docs", "$HOME/a", "docs/${UP}", "%HOME%/a", "docs/%2e%2e/a"]],
  ["undecided", "what it may strip", ["", " docs/a", "docs/a ", '"docs/a"', "docs/a\0", "file:///project/docs/a"]],
  ["undecided", "what depends on the system", ["docs\\..\\a", "C:/docs", "DOCS/a"]],
  ["undecided", "other types and mixed lists", [1, null, true, {}, [], ["docs/a", "b"], ["docs/a", 1], [["docs/a"]]]],
])("within: %s for %s", (truth, _kind, paths) =>
  expect(exceptionsTo(truth, { within: ["docs", "/srv"] }, paths)).toEqual([]),
);

test.each([
  ["holds", "any spelling", ["https://EXAMPLE.com.:8443/a", "wss://a.b.example.org", "http://0x7f.1/"]],
  ["fails", "similar hosts", ["https://example.org", "https://example.com.evil.test", "https://notexample.com"]],
  ["fails", "other parts", ["https://example.com@evil.test", "https://a/example.com", "https://a#.example.org"]],
  ["undecided", "no host", ["example.com", "//example.com", "https:example.com", "http://[", "file:///a"]],
  ["undecided", "slashes and signs", ["https:///example.com", "https://example.com\\@a", "https://a@b@example.com"]],
  ["undecided", "blanks", ["https://exam\tple.com", " https://example.com"]],
  ["undecided", "other types and mixed lists", [1, ["https://example.com", "https://evil.test"]]],
])("host: %s for %s", (truth, _kind, urls) =>
  expect(exceptionsTo(truth, { host: ["example.com", "*.example.org", "127.0.0.1"] }, urls)).toEqual([]),
);

test.each([
  [{ const: "main" }, "main", "dev", 1],
  [{ enum: ["a", "b"] }, ["a", "b"], ["c"], ["a", "c"]],
  [{ const: true }, true, false, "true"],
  [{ pattern: "^ls" }, "ls -l", "rm", 5],
  [{ not: { pattern: "^rm" } }, "ls", "rm", {}],
  [{ not: { within: ["secrets"] } }, "docs", "secrets/a", "~"],
  [{ maximum: 10 }, 10, 11, "5"],
  [{ maxItems: 1 }, [1], [1, 2], "a"],
  [{ items: { pattern: "^a" } }, ["a"], ["b"], [5]],
  [{ properties: { run: { pattern: "^ls" } } }, { run: "ls" }, { run: "rm" }, { run: ["rm"] }],
  [{ properties: { run: { type: "string", const: "rm" } } }, { run: "rm" }, { run: "ls" }, { run: ["rm"] }],
  [{ items: { properties: { to: { within: ["docs"] } } } }, [{ to: "docs/a" }], [{ to: "a" }], [{ to: "~" }]],
])("%j holds for %j, fails for %j, and is undecided for %j", (condition, ...values) => {
  expect(values.map((value) => truthOf(condition, value))).toEqual(["holds", "fails", "undecided"]);
});

test("a clause needs every argument that it names to be present and to fit", () => {
  const rules = [{ deny: "t", when: { branch: { const: "main" }, force: { const: true } } }];
  const calls = [{ branch: "main", force: true }, { branch: "main" }, { branch: "dev", force: "odd" }];
  expect(calls.map((args) => outcomeOf(rules, args))).toEqual(["deny", "allow", "allow"]);
  expect(outcomeOf([{ deny: "t", unless: { path: { within: ["."] } } }], {})).toBe("deny");
});

test("when and unless work together", () => {
  const rules = [{ deny: "t", when: { force: { const: true } }, unless: { branch: { pattern: "^bot/" } } }];
  const calls = [{ force: true, branch: "main" }, { force: true, branch: "bot/a" }, { branch: "main" }];
  expect(calls.map((args) => outcomeOf(rules, args))).toEqual(["deny", "allow", "allow"]);
});

test("an argument spelled in another case is no way around a rule", () => {
  expect(outcomeOf([{ deny: "t", when: { force: { const: true } } }], { Force: true })).toBe("deny");
  expect(outcomeOf([{ deny: "t", unless: { path: { within: ["docs"] } } }], { path: "docs", PATH: "/" })).toBe("deny");
});

test("the first match wins, with its number and reason, and no match allows", () => {
  const rules = [
    { deny: "other" },
    { allow: "t", when: { n: { const: 1 } } },
    { audit: ["x", "t*"], when: { n: { maximum: 2 } } },
    { deny: "*", when: { n: { maximum: 3 } }, reason: "Too few" },
  ];
  expect([1, 2, 3, 4].map((n) => rulingsFor({}, { rules })({ n }))).toEqual([
    { outcome: "allow" },
    { outcome: "audit", rule: 3 },
    { outcome: "deny", rule: 4, reason: "Too few" },
    { outcome: "allow" },
  ]);
});

test("rules hold for unchecked arguments, and an allow rule does not excuse invalid ones", () => {
  const unchecked = rulingsFor({}, { mode: "unchecked", rules: [{ deny: "t", when: { a: { const: 1 } } }] });
  expect([{ a: 1 }, [1]].map((args) => unchecked(args).outcome)).toEqual(["deny", "invalid"]);
  expect(rulingsFor({ required: ["a"] }, { rules: [{ allow: "t" }] })({}).outcome).toBe("invalid");
});

test.each([
  [[{ deny: "*" }], true],
  [[{ deny: "*", when: { a: {} } }, { deny: "*" }], true],
  [[{ deny: "*", when: { a: {} } }], false],
  [[{ allow: "*", when: { a: {} } }, { deny: "*" }], false],
])("under %j, whether a tool is hidden is %s", (rules, isHidden) => {
  const policy = new Policy({ arguments: "closed", rules }, "/");
  expect(["t", "../t", ".t", ""].map((name) => policy.hides(toDefinition("tool", { name })))).toEqual(
    Array(4).fill(isHidden),
  );
});

test.each([
  { witin: ["docs"] },
  { within: [] },
  { within: ["~/docs"] },
  { within: ["docs/*"] },
  { host: ["https://example.com"] },
  { host: ["example.com:443"] },
  { pattern: "(" },
  { $async: true },
])("the condition %j, which could never work, lets no call through", (condition) => {
  expect(outcomeOf([{ deny: "t", when: { a: condition } }], {})).toBe("unusable");
});
