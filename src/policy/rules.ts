import { toMatcher } from "../base/glob.js";
import type { Rule } from "../schema/config.js";
import { readsArguments } from "./conditions/matcher.js";

export const ACTIONS = ["deny", "allow", "audit"] as const;
export type Action = (typeof ACTIONS)[number];

export interface CompiledRule {
  /** From 1, in the order of the config. */
  number: number;
  action: Action;
  written: Rule;
  /** Whether it may pass over some calls to a tool that it covers. */
  isConditional: boolean;
  covers(tool: string): boolean;
}

export function compileRules(rules: readonly Rule[]): CompiledRule[] {
  return rules.map((rule, index) => {
    const action = ACTIONS.find((candidate) => rule[candidate] !== undefined) ?? "deny";
    return {
      number: index + 1,
      action,
      written: rule,
      isConditional: readsArguments(rule),
      covers: toMatcher(rule[action] ?? "*"),
    };
  });
}

/** Whether `rules`, which all cover one tool, deny it whatever its arguments. */
export function deniesAlways(rules: readonly CompiledRule[]): boolean {
  return rules.find(({ action, isConditional }) => action !== "deny" || !isConditional)?.action === "deny";
}
