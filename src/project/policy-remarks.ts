// What `verify` finds in one server's schemas, rules and tests.
import { isLiteral } from "../base/glob.js";
import { isObject, type Json, toObject } from "../base/json.js";
import { cached } from "../base/lazy.js";
import type { Environment } from "../base/variables.js";
import { listSome, nearest, shorten } from "../base/words.js";
import type { ServerConfig } from "../config/config.js";
import type { Settings } from "../config/settings.js";
import { quoted } from "../drift/change.js";
import { inputSchemaOf } from "../policy/validation/arguments.js";
import { compileFault } from "../policy/validation/compiled-schema.js";
import { Policy, type Ruling } from "../policy/policy.js";
import type { CompiledRule } from "../policy/rules.js";
import type { PolicyTest } from "../schema/config.js";
import { folderOf } from "../launch/launch.js";
import type { Definition } from "../surface/definition.js";
import { someSchema } from "../surface/schema-walk.js";
import { toSelector } from "../surface/observed.js";
import type { Surface } from "../surface/surface.js";
import type { Remark } from "./remarks.js";

/** Why a schema does not compile, by its text; empty if it does. Many tools share a schema. */
export type SchemaFaults = Map<string, string>;

interface Surroundings {
  /** The lock's folder. */
  folder: string;
  env: Environment;
  schemaFaults: SchemaFaults;
}

export function* policyRemarks(
  { name, settings, checks }: ServerConfig,
  approved: Surface,
  { folder, env, schemaFaults }: Surroundings,
): Generator<Remark> {
  const policy = new Policy(settings, folderOf(settings, folder, env));
  const tools = approved.ofKind("tool");
  for (const tool of settings.arguments === "unchecked" ? [] : tools) {
    const fault = policy.hides(tool) ? "" : schemaFault(inputSchemaOf(tool), schemaFaults);
    const problem =
      `${name}: the input schema of ${quoted(tool.name)} does not compile (${fault}), so every call to it is refused; ` +
      `leave the tool out with "exclude", deny it with a rule, or set "arguments: unchecked" for the server`;
    yield fault === "" ? {} : { problem };
  }
  for (const [index, test] of checks.tests.entries()) {
    const fault = testFault(test, approved, policy, settings);
    yield fault === undefined ? {} : { problem: `${name}: test ${index + 1} ${fault}` };
  }
  for (const fault of [
    ...policy.rules.flatMap((rule) => ruleFaults(rule, tools, settings)),
    ...gapsIn(policy.rules, tools),
  ])
    yield { warning: fault, id: "rules", server: name };
}

function schemaFault(schema: Json | undefined, known: SchemaFaults): string {
  return cached(known, JSON.stringify(schema ?? null), () => shorten(compileFault(schema)?.message ?? "", 200));
}

function testFault(test: PolicyTest, approved: Surface, policy: Policy, settings: Settings): string | undefined {
  const called = { kind: "tool", name: test.call } as const;
  const variants = approved.variantsOf(called);
  const isLeftOut = !toSelector(settings)(called);
  // Otherwise a misspelt name would pass as "invalid" and test nothing.
  if (variants.length === 0 && !isLeftOut) {
    const names = approved.ofKind("tool").map(({ name }) => name);
    return `calls ${quoted(test.call)}, which is not an approved tool${suggestion(test.call, names)}`;
  }
  const rulings: Ruling[] = isLeftOut
    ? [{ outcome: "invalid", fault: "the tool is left out" }]
    : variants.map((tool) => policy.decide(tool, test.with ?? {}));
  const other = rulings.find(({ outcome }) => outcome !== test.expect);
  if (!other) return undefined;
  const why = "fault" in other ? ` (${other.fault})` : "rule" in other ? ` by rule ${other.rule}` : "";
  return `expects ${test.expect} for ${quoted(test.call)}, but gets ${other.outcome}${why}`;
}

function ruleFaults(rule: CompiledRule, tools: readonly Definition[], settings: Settings): string[] {
  const { number, action, written } = rule;
  const reads = Object.keys({ ...written.when, ...written.unless });
  const covered = tools.filter(({ name }) => rule.covers(name));
  if (covered.length === 0) return [`rule ${number} fits no approved tool; check its names`];
  const declared = reads.length === 0 ? [] : [...new Set(covered.flatMap(argumentNamesOf))];
  const undeclared = reads
    .filter((argument) => !declared.includes(argument))
    .map(
      (argument) =>
        `rule ${number} names the argument ${quoted(argument)}, which none of its tools has${suggestion(argument, declared)}`,
    );
  // One name that fits would hide a misspelt neighbour. A glob may be meant for tools yet to come.
  const [names, isSelected] = [tools.map(({ name }) => name), toSelector(settings)];
  const unknown = [settings.rules[number - 1]?.[action] ?? []]
    .flat()
    .filter((name) => isLiteral(name) && !names.includes(name) && isSelected({ kind: "tool", name }))
    .map((name) => `rule ${number} names ${quoted(name)}, which is not an approved tool${suggestion(name, names)}`);
  return [...unknown, ...undeclared];
}

/** Whoever writes rules means to confine a server, and a writing tool that they forgot is a way around them. */
function gapsIn(rules: readonly CompiledRule[], tools: readonly Definition[]): string[] {
  if (rules.length === 0) return [];
  const open = tools
    .filter(({ value }) => toObject(toObject(value).annotations).readOnlyHint !== true)
    .filter(({ name }) => !rules.some((rule) => rule.covers(name)))
    .map(({ name }) => shorten(name, 100));
  if (open.length === 0) return [];
  return [
    `no rule covers these tools, which can write: ${listSome([...new Set(open)], 30)}; add a rule that allows or denies them`,
  ];
}

/** Where the arguments are declared through other schemas, every name in the schema counts: a false alarm is worse. */
function argumentNamesOf(tool: Definition): string[] {
  const schema = toObject(inputSchemaOf(tool));
  const isComposed = ["$ref", "allOf", "anyOf", "oneOf", "if", "dependentSchemas"].some((keyword) => keyword in schema);
  const names: string[] = [];
  someSchema(schema, ({ properties }) => {
    if (isObject(properties)) for (const name of Object.keys(properties)) names.push(name);
    return !isComposed;
  });
  return names;
}

function suggestion(word: string, known: readonly string[]): string {
  const near = nearest(word, known);
  return near === undefined ? "" : `; the nearest is ${quoted(near)}`;
}
