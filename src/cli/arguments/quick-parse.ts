import { parseArgs } from "node:util";
import type { CommandSpec } from "./spec-types.js";
import { SPECS } from "./specs.js";
import type { Invocation } from "./invocation.js";

/** Loading yargs takes as long as starting a server. So a well-formed `run` or `check` does without it. */
export function quickParse([name, ...args]: readonly string[]): Invocation | undefined {
  if (name !== "run" && name !== "check") return undefined;
  const { options, positional }: CommandSpec = SPECS[name];
  try {
    const { values, positionals, tokens } = parseArgs({ args, options, allowPositionals: true, tokens: true });
    const flags = tokens.filter((token) => token.kind === "option");
    const isWellFormed =
      flags.length === Object.keys(values).length &&
      flags.every(({ name: flag, value = "" }) => options[flag]?.choices?.includes(value) ?? value !== "") &&
      (positional?.multiple ?? positionals.length === 1);
    if (!isWellFormed || !positional) return undefined;
    return { name, values: { ...values, [positional.name]: positional.multiple ? positionals : positionals[0] } };
  } catch {
    // yargs explains what is wrong.
    return undefined;
  }
}
