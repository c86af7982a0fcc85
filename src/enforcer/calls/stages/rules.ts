import { isInvocation } from "../call.js";
import { toCheckedCall, toOutcome } from "../ruling.js";
import type { Stage } from "../stage.js";

/** The first rule that matches decides. */
export const rules: Stage = {
  call(call, context) {
    if (!isInvocation(call)) return undefined;
    return toOutcome(
      context.server.policy.applyRules(call.definition, call.arguments, toCheckedCall(call, context)),
      call,
      context,
    );
  },
};
