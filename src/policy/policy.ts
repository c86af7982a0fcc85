import { withDeadline } from "../base/deadline.js";
import { attempt, Failure } from "../base/failure.js";
import { type Json, toObject } from "../base/json.js";
import { cached } from "../base/lazy.js";
import type { Rule } from "../schema/config.js";
import type { Definition } from "../surface/definition.js";
import { argumentFault, type ArgumentMode, inputSchemaOf } from "./validation/arguments.js";
import { CompiledSchema } from "./validation/compiled-schema.js";
import type { Roots } from "./conditions/paths.js";
import { type CompiledRule, compileRules, deniesAlways } from "./rules.js";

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

const ALLOW: Ruling = { outcome: "allow" };
/** Below this size, a schema without patterns and references cannot come near the time limit. */
const SMALL_CALL_CHARACTERS = 4096;

/** Decides whether a call to an approved tool or prompt may go ahead. The enforcer and `verify` share it. */
export class Policy {
  readonly rules: readonly CompiledRule[];
  readonly #mode: ArgumentMode;
  readonly #schemas = new Map<string, CompiledSchema | Failure>();

  constructor(settings: { rules: readonly Rule[]; arguments: ArgumentMode }, cwd: string) {
    this.rules = compileRules(settings.rules, cwd);
    this.#mode = settings.arguments;
  }

  /** Whether a tool is denied whatever its arguments, and so is not listed. */
  hides(definition: Definition): boolean {
    return deniesAlways(this.#rulesFor(definition));
  }

  /** `size` is the length of the call's text. */
  decide(definition: Definition, args: Json, size = Infinity, { roots = [] }: Circumstances = {}): Ruling {
    const rules = this.#rulesFor(definition);
    const schema = this.#mode === "unchecked" || deniesAlways(rules) ? undefined : this.#schemaOf(definition);
    if (schema instanceof Failure) return { outcome: "unusable", fault: schema.message };
    const matchers = attempt(() => rules.map((rule) => rule.matcher()));
    if (matchers instanceof Failure) return { outcome: "unusable", fault: matchers.message };

    const judge = (): Ruling => {
      const fault = schema && argumentFault(schema, args, this.#mode);
      if (fault) return { outcome: "invalid", fault };
      if (rules.length > 0 && toObject(args) !== args)
        return { outcome: "invalid", fault: "the arguments must be an object" };
      const rule = rules[matchers.findIndex((matches) => matches(toObject(args), roots))];
      return !rule || rule.action === "allow"
        ? ALLOW
        : { outcome: rule.action, rule: rule.number, reason: rule.written.reason };
    };
    const isQuick =
      size < SMALL_CALL_CHARACTERS && !schema?.canRunAway && rules.every(({ isConditional }) => !isConditional);
    try {
      return isQuick ? judge() : withDeadline("validationMs", judge);
    } catch (error) {
      // ajv throws when it compares an object that has a key named toString or valueOf.
      const fault =
        error instanceof Failure ? `checking the arguments ran ${error.message}` : "the arguments could not be checked";
      return { outcome: "invalid", fault };
    }
  }

  #rulesFor({ kind, name }: Definition): readonly CompiledRule[] {
    return kind === "tool" ? this.rules.filter((rule) => rule.covers(name)) : [];
  }

  #schemaOf(definition: Definition): CompiledSchema | Failure {
    return cached(this.#schemas, definition.fingerprint, () =>
      attempt(() => new CompiledSchema(inputSchemaOf(definition))),
    );
  }
}
