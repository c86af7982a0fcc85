import { type Id, request, type Request } from "../../protocol/message.js";
import type { Peer } from "../../protocol/peer.js";

const MOST_ORDERS = 10_000;

export function isSubscription({ method }: Request): boolean {
  return method === "subscriptions/listen";
}

/** What a client has asked of the server for the rest of the connection. A server that is started again is told anew. */
export class StandingOrders {
  readonly #orders = new Map<string, Request>();

  note(order: Request): void {
    const { method, params, id } = order;
    if (method === "resources/unsubscribe") this.#orders.delete(JSON.stringify({ uri: params.uri }));
    if (this.#orders.size >= MOST_ORDERS) return;
    if (method === "logging/setLevel") this.#orders.set(method, order);
    if (method === "resources/subscribe") this.#orders.set(JSON.stringify({ uri: params.uri }), order);
    if (method === "subscriptions/listen") this.#orders.set(JSON.stringify({ id }), order);
  }

  cancel(id: Id): void {
    this.#orders.delete(JSON.stringify({ id }));
  }

  /** Each is tied to its id, so `replay` leaves them out. */
  get subscriptions(): Request[] {
    return [...this.#orders.values()].filter(isSubscription);
  }

  /** The answers match no request and are dropped. */
  replay(peer: Peer): void {
    for (const order of this.#orders.values()) {
      if (!isSubscription(order)) peer.send(request(peer.newId(), order.method, order.params));
    }
  }
}
