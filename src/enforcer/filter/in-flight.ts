import type { Json } from "../../base/json.js";
import { type Id, type Notification, type Request, withIdOf, withParam } from "../../protocol/message.js";
import { FIRST_OWN_ID, type Peer } from "../../protocol/peer.js";

/** The client's requests that the server has yet to answer. A response that matches none of them is never passed on. */
export class InFlight {
  readonly #byServerId = new Map<Id, Request>();
  readonly #serverIds = new Map<Id, Id>();

  get requests(): Request[] {
    return [...this.#byServerId.values()];
  }

  has(clientId: Id): boolean {
    return this.#serverIds.has(clientId);
  }

  find(serverId: Id): Request | undefined {
    return this.#byServerId.get(serverId);
  }

  send(peer: Peer, request: Request, inputSchema?: Json): void {
    // Under an id of ours, the client would be handed the answer to one of our listings.
    const isInOwnRange = typeof request.id === "number" && request.id >= FIRST_OWN_ID;
    const sent = isInOwnRange ? withIdOf(request, { id: peer.newId() }) : request;
    this.#byServerId.set(sent.id, request);
    this.#serverIds.set(request.id, sent.id);
    peer.send(sent, inputSchema);
  }

  take(serverId: Id): Request | undefined {
    const request = this.#byServerId.get(serverId);
    if (!request) return undefined;
    this.#byServerId.delete(serverId);
    this.#serverIds.delete(request.id);
    return request;
  }

  takeAll(): Request[] {
    const { requests } = this;
    this.#byServerId.clear();
    this.#serverIds.clear();
    return requests;
  }

  cancel(peer: Peer | undefined, clientId: Id, cancellation: Notification): void {
    const serverId = this.#serverIds.get(clientId);
    if (serverId === undefined) return;
    this.take(serverId);
    peer?.send(serverId === clientId ? cancellation : withParam(cancellation, "requestId", serverId));
  }
}
