import { type Json, toObject } from "../base/json.js";
import type { ClientSide, Endpoint } from "../enforcer/endpoint.js";
import { META } from "../protocol/eras.js";
import {
  answerTo,
  ERROR,
  errorAnswer,
  type Message,
  notification,
  type Notification,
  type Request,
  withIdOf,
  withParam,
} from "../protocol/message.js";

/** Hears what the server says about one request. A response is the last of it. */
export type MessageHandler = (message: Message) => void;

interface Caller {
  asked: Request;
  onMessage: MessageHandler;
  /** Whether a log message can be about no other caller's request. */
  ownsLogs: boolean;
}

/** A server may go on logging about a request for a while after it was cancelled. */
const LOGS_LINGER_MS = 10_000;

/** Lets many callers share one connection. Ids and progress tokens are ours on the wire, so no caller hears another's. */
export class Multiplexer {
  readonly #endpoint: Endpoint;
  readonly #callers = new Map<Json | undefined, Caller>();
  readonly #logging = new Set<Caller>();
  #strayLogsUntil = 0;
  #nextId = 1;

  constructor(connect: (client: ClientSide) => Endpoint) {
    this.#endpoint = connect({ send: (message) => this.#route(message) });
  }

  /** Returns a function that cancels the request. */
  ask(asked: Request, onMessage: MessageHandler): () => void {
    const id = this.#nextId++;
    const meta = toObject(asked.params._meta);
    const caller = { asked, onMessage, ownsLogs: false };
    this.#callers.set(id, caller);
    if (meta[META.logLevel] !== undefined) this.#startLogging(caller);
    const sent = withIdOf(asked, { id });
    this.#endpoint.receive(
      meta.progressToken === undefined ? sent : withParam(sent, "_meta", { ...meta, progressToken: id }),
    );
    return () => {
      if (!this.#callers.delete(id)) return;
      if (this.#logging.delete(caller)) this.#strayLogsUntil = performance.now() + LOGS_LINGER_MS;
      this.#endpoint.receive(notification("notifications/cancelled", { requestId: id }));
    };
  }

  setPaused(paused: boolean): void {
    this.#endpoint.setPaused(paused);
  }

  close(): Promise<void> {
    return this.#endpoint.close();
  }

  /** A log message names no request. It is passed on only when one caller alone has asked for logs. */
  #startLogging(caller: Caller): void {
    for (const other of this.#logging) other.ownsLogs = false;
    caller.ownsLogs = this.#logging.size === 0 && performance.now() >= this.#strayLogsUntil;
    this.#logging.add(caller);
  }

  #route(message: Message): void {
    if (message.kind === "notification") return this.#routeNotification(message);
    // Nothing says which caller a server's own request is for.
    if (message.kind === "request")
      return this.#endpoint.receive(answerTo(message, errorAnswer(ERROR.methodNotFound, "Method not found")));
    const caller = this.#callers.get(message.id);
    if (!caller) return;
    this.#callers.delete(message.id);
    this.#logging.delete(caller);
    caller.onMessage(withIdOf(message, caller.asked));
  }

  #routeNotification(message: Notification): void {
    const { method, params } = message;
    const meta = toObject(params._meta);
    if (method === "notifications/progress") {
      const caller = this.#callers.get(params.progressToken);
      const token = toObject(caller?.asked.params._meta).progressToken;
      if (token !== undefined) caller?.onMessage(withParam(message, "progressToken", token));
    } else if (method === "notifications/message") {
      for (const caller of this.#logging) if (caller.ownsLogs) caller.onMessage(message);
    } else {
      const caller = this.#callers.get(meta[META.subscription]);
      if (caller?.asked.method === "subscriptions/listen")
        caller.onMessage(withParam(message, "_meta", { ...meta, [META.subscription]: caller.asked.id }));
    }
  }
}
