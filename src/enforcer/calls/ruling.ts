// Between a call and the policy, which knows nothing of connections.
import type { CheckedCall } from "../../policy/checks/check.js";
import type { Circumstances, Ruling } from "../../policy/policy.js";
import type { Call } from "./call.js";
import type { StageContext } from "./context.js";
import { denied, invalidArguments, unusable } from "./refusals.js";
import type { Outcome } from "./stage.js";

export function toCheckedCall(call: Call, context: StageContext): CheckedCall & Circumstances {
  return {
    size: call.request.text.length,
    caller: call.caller ?? context,
    isWanted: () => !call.isWithdrawn,
    roots: context.roots,
  };
}

export function toOutcome(
  ruling: Ruling | Promise<Ruling>,
  call: Call,
  context: StageContext,
): Outcome | Promise<Outcome> {
  if (ruling instanceof Promise) return ruling.then((settled) => toOutcome(settled, call, context));
  switch (ruling.outcome) {
    case "allow":
      return undefined;
    case "audit":
      context.server.events.emit({
        event: "audit",
        tool: call.definition?.name,
        rule: ruling.rule,
        actor: call.caller?.name,
      });
      return undefined;
    case "deny":
      return denied(ruling.rule, ruling.reason);
    case "invalid":
      return invalidArguments(ruling.fault);
    case "unusable":
      return { ...unusable(call.callee?.kind ?? "tool", context.verdict.status), detail: ruling.fault };
  }
}
