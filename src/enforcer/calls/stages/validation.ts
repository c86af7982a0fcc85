import { policyOf } from "../../approval/server-policy.js";
import { isInvocation } from "../call.js";
import { toCheckedCall, toOutcome } from "../ruling.js";
import type { Stage } from "../stage.js";

/** The arguments must fit the approved schema. */
export const validation: Stage = {
  call(call, context) {
    if (!isInvocation(call)) return undefined;
    const ruling = policyOf(context.server).validate(call.definition, call.arguments, toCheckedCall(call, context));
    return ruling instanceof Promise
      ? ruling.then((later) => toOutcome(later, call, context))
      : toOutcome(ruling, call, context);
  },
};
