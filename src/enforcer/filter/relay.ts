import { isSame } from "../../base/canonical.js";
import type { Failure } from "../../base/failure.js";
import { isObject, type Json, type JsonObject, toObject } from "../../base/json.js";
import { eraOf, META } from "../../protocol/eras.js";
import {
  type Answer,
  answerTo,
  ERROR,
  errorAnswer,
  type Id,
  isId,
  type Message,
  notification,
  type Notification,
  request,
  type Request,
  type Response,
  withIdOf,
  withParam,
  withResultField,
} from "../../protocol/message.js";
import type { Peer } from "../../protocol/peer.js";
import type { EnforcedServer } from "../approval/enforced-server.js";
import { InFlight } from "./in-flight.js";
import { isSubscription, StandingOrders } from "./standing-orders.js";
import type { Upstream } from "../verifier/upstream.js";

const MOST_HELD = 1000;
const MOST_HELD_CHARACTERS = 8 * 1024 * 1024;
const MOST_OPEN_QUESTIONS = 1000;
const MOST_UNREAD_CHARACTERS = 1024 * 1024;

/** `held`: the server has yet to be judged, so what it says waits. */
type Flow = "held" | "open" | "closed";

/** Carries what the filter lets through, in both directions, and keeps track of what is unanswered. */
export class Relay {
  isServerCongested = false;
  readonly #server: EnforcedServer;
  readonly #toClient: (message: Message) => void;
  readonly #upstream: () => Upstream | undefined;
  readonly #inFlight = new InFlight();
  readonly #orders = new StandingOrders();
  /** The ids of the server's requests that the client has yet to answer. */
  readonly #questions = new Set<Id>();
  #flow: Flow = "held";
  #held: (Request | Notification)[] = [];
  #heldCharacters = 0;
  #unreadCharacters = 0;
  #hasOrders = false;
  #identity: JsonObject = {};

  constructor(server: EnforcedServer, toClient: (message: Message) => void, upstream: () => Upstream | undefined) {
    this.#server = server;
    this.#toClient = toClient;
    this.#upstream = upstream;
  }

  get isOpen(): boolean {
    return this.#flow === "open";
  }

  get isIdle(): boolean {
    return this.#inFlight.requests.every(isSubscription);
  }

  has(id: Id): boolean {
    return this.#inFlight.has(id);
  }

  /** After a verdict. `identity` stands in for the `serverInfo` that rides in modern results. */
  setOpen(isOpen: boolean, identity: JsonObject): void {
    const peer = this.#peer();
    this.#identity = identity;
    if (!peer) return;
    this.#flow = isOpen ? "open" : "closed";
    if (isOpen && !this.#hasOrders) this.#orders.replay(peer);
    this.#hasOrders = isOpen;
    for (const subscription of this.#orders.subscriptions) this.#subscribe(subscription);
    for (const message of this.#takeHeld()) this.fromServer(message);
  }

  /** Notes an order for a server that cannot take it now. */
  keep(order: Request): void {
    this.#orders.note(order);
  }

  /** The subscription stands until the client cancels it, whatever becomes of the server meanwhile. */
  listen(subscription: Request): void {
    this.#orders.note(subscription);
    this.#subscribe(subscription);
  }

  forward(peer: Peer, asked: Request, inputSchema?: Json): void {
    this.#orders.note(asked);
    this.#inFlight.send(peer, asked, inputSchema);
  }

  cancel(id: Id, cancellation: Notification): void {
    this.#orders.cancel(id);
    this.#inFlight.cancel(this.#peer(), id, cancellation);
  }

  answerServer(response: Response): void {
    if (response.id !== null && this.#questions.delete(response.id)) this.#peer()?.send(response);
  }

  fromServer(message: Message): void {
    if (message.kind === "response") return this.#answerClient(message);
    const isPing = message.kind === "request" && message.method === "ping";
    if (isPing) return this.#reply(message, { result: {} });
    if (this.#flow === "closed" || !this.#server.admits(message.method)) return this.#turnAway(message);
    if (this.#flow === "open") return this.#pass(message);
    if (this.#held.length >= MOST_HELD || this.#heldCharacters > MOST_HELD_CHARACTERS) return this.#turnAway(message);
    this.#held.push(message);
    this.#heldCharacters += message.text.length;
  }

  get isAskedForRoots(): boolean {
    return this.#held.some(isRootsRequest);
  }

  /** Some servers list nothing until they have the roots. Without its params, the request carries no text of theirs. */
  askForRoots(): void {
    const asked = this.#held.filter(isRootsRequest);
    this.#held = this.#held.filter((message) => !isRootsRequest(message));
    for (const { id } of asked) this.#pass(request(id, "roots/list"));
  }

  /** The request that `serverId` stood for, unless the client is not waiting for it. */
  giveUp(serverId: Id): Request | undefined {
    const asked = this.#inFlight.take(serverId);
    if (!asked || !isSubscription(asked)) return asked;
    this.#upstream()?.subscriptionEnded();
    return undefined;
  }

  /** Forgets the server's connection, and gives the requests that it left unanswered. */
  reset(failure: Failure): Request[] {
    for (const requestId of this.#questions)
      this.#toClient(notification("notifications/cancelled", { requestId, reason: failure.code }));
    this.#questions.clear();
    this.#takeHeld();
    this.#flow = "held";
    this.#hasOrders = false;
    return this.#inFlight.takeAll().filter((asked) => !isSubscription(asked));
  }

  #peer(): Peer | undefined {
    return this.#upstream()?.peer;
  }

  #subscribe(subscription: Request): void {
    const peer = this.#peer();
    if (peer && this.isOpen && !this.#inFlight.has(subscription.id)) this.#inFlight.send(peer, subscription);
  }

  #takeHeld(): (Request | Notification)[] {
    this.#heldCharacters = 0;
    return this.#held.splice(0);
  }

  #pass(message: Request | Notification): void {
    if (message.kind === "request") {
      if (this.#questions.size >= MOST_OPEN_QUESTIONS) return this.#turnAway(message);
      this.#questions.add(message.id);
      return this.#toClient(message);
    }
    const { method, params } = message;
    if (method === "notifications/subscriptions/acknowledged") return;
    if (method === "notifications/cancelled" && !(isId(params.requestId) && this.#questions.delete(params.requestId)))
      return;
    const meta = toObject(params._meta);
    const tag = meta[META.subscription];
    const subscription = isId(tag) ? this.#inFlight.find(tag) : undefined;
    this.#toClient(
      subscription && subscription.id !== tag
        ? withParam(message, "_meta", { ...meta, [META.subscription]: subscription.id })
        : message,
    );
  }

  /** A server that waits for an answer could not even be listed again. */
  #turnAway(message: Request | Notification): void {
    if (message.kind === "request") this.#reply(message, errorAnswer(ERROR.methodNotFound, "Method not found"));
  }

  /** A server that keeps asking and never reads would fill our memory with the answers. */
  #reply(asked: Request, answer: Answer): void {
    const reply = answerTo(asked, answer);
    this.#unreadCharacters = this.isServerCongested ? this.#unreadCharacters + reply.text.length : 0;
    if (this.#unreadCharacters <= MOST_UNREAD_CHARACTERS) this.#peer()?.send(reply);
  }

  #answerClient(response: Response): void {
    if (response.id === null) return;
    const refused = response.error === undefined ? undefined : this.#inFlight.find(response.id);
    // To ask again for a subscription that the server has turned down would get the same answer.
    if (refused && isSubscription(refused)) this.#orders.cancel(refused.id);
    const asked = this.giveUp(response.id);
    if (!asked) return;
    const answer = response.id === asked.id ? response : withIdOf(response, asked);
    const { result } = answer;
    const questions =
      isObject(result) && result.inputRequests !== undefined ? Object.values(toObject(result.inputRequests)) : [];
    if (questions.some((question) => !this.#server.admits(toObject(question).method))) {
      return this.#toClient(
        answerTo(
          asked,
          errorAnswer(ERROR.methodNotFound, "The server asked the client for something that is not admitted"),
        ),
      );
    }
    this.#toClient(isObject(result) ? this.#withApprovedIdentity(answer, result, asked) : answer);
  }

  #withApprovedIdentity(answer: Response, result: JsonObject, asked: Request): Response {
    // A legacy server that was approved while a modern client waited knows nothing of `resultType`.
    const typed =
      result.resultType === undefined && eraOf(asked.params) === "modern"
        ? withResultField(answer, ["resultType"], "complete")
        : answer;
    const identity = toObject(result._meta)[META.serverInfo];
    return identity === undefined || isSame(identity, this.#identity)
      ? typed
      : withResultField(typed, ["_meta", META.serverInfo], this.#identity);
  }
}

function isRootsRequest(message: Request | Notification): message is Request {
  return message.kind === "request" && message.method === "roots/list";
}
