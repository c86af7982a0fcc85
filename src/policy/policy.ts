import { attempt, Failure } from "../base/failure.js";
import { isObject, type Json } from "../base/json.js";
import { cached } from "../base/lazy.js";
import type { Rule } from "../schema/config.js";
import type { Definition } from "../surface/definition.js";
import { Check, type CheckedCall } from "./checks/check.js";
import type { SourceOf } from "./checks/kinds.js";
import type { Roots } from "./conditions/paths.js";
import { type CompiledRule, compileRules, deniesAlways } from "./rules.js";
import { type ArgumentMode, inputSchemaOf } from "./validation/arguments.js";

export type Ruling =
  | { outcome: "allow" }
  | { outcome: "audit" | "deny"; rule: number; reason: string | undefined }
  | { outcome: "invalid"; fault: string }
  /** The schema or a rule does not compile, so no call can be checked. */
  | { outcome: "unusable"; fault: string };

/** What a call is judged with, besides its arguments. */
export interface Circumstances {
  roots?: Roots;
}

/** What applies to one tool or prompt, compiled when it is first called. */
interface Checks {
  schema: Check<SourceOf<"arguments">> | Failure | undefined;
  rules: readonly CompiledRule[];
  conditions: Check<SourceOf<"conditions">> | Failure;
}

const ALLOW: Ruling = { outcome: "allow" };

/** Decides whether a call to an approved tool or prompt may go ahead. The enforcer and `verify` share it. */
export class Policy {
  readonly rules: readonly CompiledRule[];
  readonly #mode: ArgumentMode;
  readonly #cwd: string;
  readonly #checks = new Map<string, Checks>();

  constructor(settings: { rules: readonly Rule[]; arguments: ArgumentMode }, cwd: string) {
    this.rules = compileRules(settings.rules);
    this.#mode = settings.arguments;
    this.#cwd = cwd;
  }

  /** Whether a tool is denied whatever its arguments, and so is not listed. */
  hides(definition: Definition): boolean {
    return deniesAlways(this.#rulesFor(definition));
  }

  /** Whether the arguments fit the schema. The answer is a promise only if the check went to a worker. */
  validate(definition: Definition, args: Json, call: CheckedCall): Ruling | Promise<Ruling> {
    const { schema } = this.#checksOf(definition);
    if (schema instanceof Failure) return { outcome: "unusable", fault: schema.message };
    return schema ? schema.run(args, call, (fault) => (fault ? invalid(fault) : ALLOW)) : ALLOW;
  }

  /** What the first matching rule says of arguments that are valid. It answers as `validate` does. */
  applyRules(definition: Definition, args: Json, call: CheckedCall & Circumstances): Ruling | Promise<Ruling> {
    const { rules, conditions } = this.#checksOf(definition);
    if (rules.length === 0) return ALLOW;
    if (conditions instanceof Failure) return { outcome: "unusable", fault: conditions.message };
    if (!isObject(args)) return invalid("the arguments must be an object");
    return conditions.run({ args, roots: call.roots ?? [] }, call, (first) =>
      first instanceof Failure ? invalid(first) : rulingOf(rules[first]),
    );
  }

  /** Both steps on this thread, for where nobody else is waiting. `size` is the length of the call's text. */
  decide(definition: Definition, args: Json, size = 0, circumstances: Circumstances = {}): Ruling {
    const call = { ...circumstances, size, mayBlock: true };
    const validity = this.validate(definition, args, call) as Ruling;
    return validity.outcome === "allow" ? (this.applyRules(definition, args, call) as Ruling) : validity;
  }

  #rulesFor({ kind, name }: Definition): readonly CompiledRule[] {
    return kind === "tool" ? this.rules.filter((rule) => rule.covers(name)) : [];
  }

  #checksOf(definition: Definition): Checks {
    return cached(this.#checks, definition.fingerprint, () => {
      const [rules, mode, cwd] = [this.#rulesFor(definition), this.#mode, this.#cwd];
      const schema =
        mode === "unchecked" || deniesAlways(rules)
          ? undefined
          : attempt(() => new Check({ kind: "arguments", schema: inputSchemaOf(definition), mode }));
      const written = rules.map((rule) => rule.written);
      return { schema, rules, conditions: attempt(() => new Check({ kind: "conditions", rules: written, cwd })) };
    });
  }
}

function invalid(fault: string | Failure): Ruling {
  return { outcome: "invalid", fault: typeof fault === "string" ? fault : fault.message };
}

function rulingOf(rule: CompiledRule | undefined): Ruling {
  return !rule || rule.action === "allow"
    ? ALLOW
    : { outcome: rule.action, rule: rule.number, reason: rule.written.reason };
}
