import type { Failure } from "../../../base/failure.js";
import type { Call } from "../call.js";
import type { StageContext } from "../context.js";
import { serverClosed, unremembered } from "../refusals.js";
import type { Stage } from "../stage.js";

/** The server gets the call, in the text that the client wrote. What it gets is remembered and recorded, in any mode. */
export const forwarding: Stage = {
  call(call, context) {
    const { server } = context;
    if (!context.isConnected) return serverClosed(server.name, "unreachable");
    // Unless the agent's other processes learn of it, a rule of theirs would not hold.
    const fault = remember(call, context);
    if (fault && !server.isAuditing) return unremembered(fault);
    if (server.settings.record !== "refusals" && call.callee?.kind === "tool") call.sentAt ??= performance.now();
    context.forward(call);
    return undefined;
  },

  result(response, call, context) {
    // A process may have started while the call ran.
    remember(call, context);
    return response;
  },
};

function remember(call: Call, context: StageContext): Failure | void {
  const { name: server, lock } = context.server;
  const { definition } = call;
  if (definition?.kind === "tool") return context.agentOf(call).past.note(server, definition, lock);
}
