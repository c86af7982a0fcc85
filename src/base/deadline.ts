import { createContext, Script } from "node:vm";
import { once } from "./lazy.js";
import { LIMITS, pastLimit } from "./limits.js";

const sandbox = once(() => ({ script: new Script("work()"), context: createContext({}) }));

/** Stops a runaway pattern or `$ref`. Only vm can interrupt a regular expression; it isolates nothing here. */
export function withDeadline<T>(limit: "validationMs" | "masksMs", work: () => T): T {
  const { script, context } = sandbox();
  context.work = work;
  try {
    return script.runInContext(context, { timeout: LIMITS[limit] }) as T;
  } catch (error) {
    // A RangeError is a `$ref` that goes round until the stack ends, or a replacement that outgrows a string.
    const ranAway =
      error instanceof RangeError || (error as { code?: unknown }).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
    throw ranAway ? pastLimit(limit) : error;
  } finally {
    context.work = undefined;
  }
}
