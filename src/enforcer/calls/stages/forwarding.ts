import { serverClosed } from "../refusals.js";
import type { Stage } from "../stage.js";

/** The server gets the call, in the text that the client wrote. */
export const forwarding: Stage = {
  call(call, context) {
    if (!context.isConnected) return serverClosed(context.server.name, "unreachable");
    context.forward(call);
    return undefined;
  },
};
