import { createContext, Script } from "node:vm";
import { once } from "./lazy.js";
import { LIMITS, pastLimit } from "./limits.js";

const sandbox = once(() => ({ script: new Script("work()"), context: createContext({}) }));

/** Stops a runaway pattern or `$ref`. Only vm can interrupt a regular expression; it isolates nothing here. */
export function withDeadline<T>(limit: "validationMs" | "masksMs" | "redactionMs", work: () => T, extraMs = 0): T {
  const { script, context } = sandbox();
  context.work = work;
  try {
    return script.runInContext(context, { timeout: Math.ceil(LIMITS[limit] + extraMs) }) as T;
  } catch (error) {
    // Where text is rewritten, a RangeError is a replacement that outgrows a string.
    const ranAway =
      (error as { code?: unknown }).code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ||
      (limit !== "validationMs" && error instanceof RangeError);
    throw ranAway ? pastLimit(limit) : error;
  } finally {
    context.work = undefined;
  }
}
