import { toMatcher } from "../base/glob.js";
import { type JsonObject, own } from "../base/json.js";
import { once } from "../base/lazy.js";
import { foldCase } from "../base/words.js";
import type { Conditions, Rule } from "../schema/config.js";
import { compileCondition } from "./conditions.js";
import type { Roots, Truth } from "./places.js";

export const ACTIONS = ["deny", "allow", "audit"] as const;
export type Action = (typeof ACTIONS)[number];

export interface CompiledRule {
  /** From 1, in the order of the config. */
  number: number;
  action: Action;
  reason: string | undefined;
  /** The arguments that its conditions name. */
  reads: string[];
  covers(tool: string): boolean;
  /** Compiles the conditions, once. */
  matcher(): (args: JsonObject, roots: Roots) => boolean;
}

export function compileRules(rules: readonly Rule[], cwd: string): CompiledRule[] {
  return rules.map((rule, index) => {
    const action = ACTIONS.find((candidate) => rule[candidate] !== undefined) ?? "deny";
    const matcher = once(() => {
      const when = rule.when ? compileClause(rule.when, cwd) : () => true;
      const unless = rule.unless ? compileClause(rule.unless, cwd) : () => false;
      // What cannot be decided counts toward denial: it matches a deny rule, and no other.
      return (args: JsonObject, roots: Roots): boolean =>
        action === "deny"
          ? when(args, roots) !== false && unless(args, roots) !== true
          : when(args, roots) === true && unless(args, roots) === false;
    });
    const reads = Object.keys({ ...rule.when, ...rule.unless });
    return { number: index + 1, action, reason: rule.reason, reads, covers: toMatcher(rule[action] ?? "*"), matcher };
  });
}

/** Whether `rules`, which all cover one tool, deny it whatever its arguments. */
export function deniesAlways(rules: readonly CompiledRule[]): boolean {
  return rules.find(({ action, reads }) => action !== "deny" || reads.length === 0)?.action === "deny";
}

function compileClause(clause: Conditions, cwd: string): (args: JsonObject, roots: Roots) => Truth {
  const conditions = Object.entries(clause).map(([name, schema]) => ({
    name,
    holdsFor: compileCondition(schema, cwd),
  }));
  return (args, roots) => {
    const truths = conditions.map(({ name, holdsFor }) => {
      // Some servers would read "Path" as "path".
      if (Object.keys(args).some((key) => key !== name && foldCase(key) === foldCase(name))) return undefined;
      const value = own(args, name);
      return value !== undefined && holdsFor(value, roots);
    });
    return truths.includes(false) ? false : truths.includes(undefined) ? undefined : true;
  };
}
