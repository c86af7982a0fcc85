// A server that does not answer its listing is shown as unreachable to other processes too, for as long as that lasts.
import { attempt } from "../../base/failure.js";
import { toObject } from "../../base/json.js";
import { toMilliseconds } from "../../base/time.js";
import type { Runtime } from "../runtime.js";
import type { EnforcedServer } from "./enforced-server.js";
import { toRecord } from "./records.js";

/** The record is renewed at each timeout. It expires, because an enforcer that is killed cannot remove it. */
const GRACE_MS = 2000;

/** One connection's word that its listing is overdue. */
export class OverdueReport {
  readonly #server: EnforcedServer;
  #isMade = false;

  constructor(server: EnforcedServer) {
    this.#server = server;
  }

  renew(): void {
    const { name, runtime, settings, events } = this.#server;
    const message = `it has a call outstanding and has not answered a listing within ${settings.timeout}; calls wait until it does`;
    const until = new Date(Date.now() + toMilliseconds(settings.timeout) + GRACE_MS).toISOString();
    attempt(() => runtime.state.write("overdue", name, toRecord({ until, message })));
    this.#isMade = true;
    events.status("unreachable", message);
  }

  end(): void {
    const { name, runtime } = this.#server;
    if (this.#isMade) attempt(() => runtime.state.remove("overdue", name));
    this.#isMade = false;
  }
}

/** What an enforcer on this machine says of an overdue listing, if one does. */
export function readOverdue({ state }: Pick<Runtime, "state">, server: string): string | undefined {
  const { until, message } = toObject(attempt(() => state.read("overdue", server)));
  const isInForce = typeof until === "string" && Date.parse(until) > Date.now();
  return isInForce && typeof message === "string" ? message : undefined;
}
