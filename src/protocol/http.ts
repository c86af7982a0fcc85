import { setMaxListeners } from "node:events";
import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure, toFailure } from "../base/failure.js";
import { isObject, type Json, toObject } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import type { Channel, ChannelEvents } from "./channel.js";
import { envelopeOf, isProtocolVersion } from "./eras.js";
import { HttpClient, HttpFailure, isEventStream, isSuccess, readBody, type Remote } from "./http-client.js";
import { mirroredHeaders } from "./http-headers.js";
import { cancelledIn, type Id, type Message, parseServerMessage, type Request, withIdOf } from "./message.js";

const RECONNECT_MS = 1000;
const LONGEST_RECONNECT_MS = 30_000;
const GOODBYE_MS = 1000;
const MOST_OPEN_REQUESTS = 1000;

/** Where an event stream stopped, so that it can be taken up again. */
interface Position {
  lastEventId?: string | undefined;
  retryMs: number;
}

interface OpenRequest {
  message: Request;
  abort: AbortController;
}

/** Streamable HTTP, in both eras. The SDK's transport parses and prints each message again, and has no size limit. */
export class HttpChannel implements Channel {
  readonly #client: HttpClient;
  readonly #events: ChannelEvents;
  readonly #life = new AbortController();
  readonly #open = new Map<Id, OpenRequest>();
  readonly #posting = new Set<AbortController>();
  #session: Record<string, string> = {};
  /** Requests must not overtake `notifications/initialized`: servers add tools when they get it. */
  #initialized: Promise<void> = Promise.resolve();
  #unsentBytes = 0;

  constructor(remote: Remote, events: ChannelEvents) {
    this.#client = new HttpClient(remote);
    this.#events = events;
    setMaxListeners(0, this.#life.signal);
  }

  send(message: Message, inputSchema?: Json): void {
    const cancelled = cancelledIn(message);
    if (cancelled !== undefined && this.#cancel(cancelled)) return;
    const abort = new AbortController();
    if (message.kind === "request") this.#open.set(message.id, { message, abort });
    this.#track(abort, message.text.length);
    const posted = this.#initialized
      .then(() => this.#post(message, inputSchema, abort.signal))
      .catch((error: unknown) => this.#fail(message, abort, toFailure(error, "network")))
      .finally(() => this.#track(abort, -message.text.length));
    if (message.kind === "notification" && message.method === "notifications/initialized") {
      this.#initialized = posted;
      posted.then(() => this.#listen()).catch(() => {});
    }
  }

  setPaused(paused: boolean): void {
    this.#client.setPaused(paused);
  }

  async close(): Promise<void> {
    this.#life.abort();
    for (const abort of this.#posting) abort.abort();
    if (!this.#session["mcp-session-id"]) return;
    const goodbye = this.#client.exchange({
      method: "DELETE",
      headers: this.#session,
      signal: AbortSignal.timeout(GOODBYE_MS),
    });
    await goodbye.then((response) => response.destroy()).catch(() => {});
  }

  async #post(message: Message, inputSchema: Json | undefined, signal: AbortSignal): Promise<void> {
    const isModern = message.kind !== "response" && envelopeOf(message.params) !== undefined;
    const isInitialize = message.kind === "request" && message.method === "initialize";
    const era = isModern ? mirroredHeaders(message, inputSchema) : isInitialize ? {} : this.#session;
    const headers = { "content-type": "application/json", accept: "application/json, text/event-stream", ...era };
    const response = await this.#client.exchange({ method: "POST", headers, body: message.text, signal });
    const sessionId = response.headers["mcp-session-id"];
    if (isInitialize) this.#session = typeof sessionId === "string" ? { "mcp-session-id": sessionId } : {};
    if (message.kind !== "request") return void response.resume();
    if (response.statusCode === 404 && "mcp-session-id" in era)
      throw new Failure("session-expired", "the server has ended the session");

    if (isEventStream(response)) await this.#readAnswerStream(response, message, signal);
    else await this.#readAnswer(response, message);
    if (this.#isWaiting(message))
      throw new Failure("network", "the server ended its response without an answer; check url and transport");
  }

  async #readAnswer(response: IncomingMessage, asked: Request): Promise<void> {
    const refusal = isSuccess(response) ? undefined : new HttpFailure(response.statusCode ?? 0);
    if (refusal && !refusal.meansOtherEra) throw refusal;
    const body = await readBody(response);
    if (!refusal) return this.#deliver(body);
    const answer = parseServerMessage(body);
    if (answer.kind !== "response" || !isObject(answer.error)) throw refusal;
    // Many servers turn a legacy session that they have forgotten away with 400 instead of 404.
    if (
      answer.id === null &&
      !envelopeOf(asked.params) &&
      asked.method !== "initialize" &&
      this.#session["mcp-session-id"]
    ) {
      throw new Failure("session-expired", "the server has ended the session");
    }
    this.#deliver(withIdOf(answer, asked).text);
  }

  /** A legacy server may end the stream early and expect the client to come back for the rest. */
  async #readAnswerStream(response: IncomingMessage, asked: Request, signal: AbortSignal): Promise<void> {
    const position: Position = { retryMs: RECONNECT_MS };
    await this.#readStream(response, position);
    while (this.#isWaiting(asked) && position.lastEventId && !envelopeOf(asked.params)) {
      await sleep(position.retryMs, undefined, { signal });
      const resumed = await this.#get(position, signal);
      if (!isEventStream(resumed)) return;
      await this.#readStream(resumed, position, () => this.#isWaiting(asked) || resumed.destroy());
    }
  }

  /** The stream on which a legacy server speaks unasked. It is optional, so a refusal ends the attempts. */
  async #listen(): Promise<void> {
    const { signal } = this.#life;
    const position: Position = { retryMs: RECONNECT_MS };
    for (let failures = 0; !signal.aborted; failures++) {
      const response = await this.#get(position, signal).catch(() => undefined);
      if (response && isEventStream(response)) {
        failures = 0;
        await this.#readStream(response, position);
      } else if (response) {
        response.destroy();
        if ((response.statusCode ?? 0) < 500) return;
      }
      await sleep(Math.min(position.retryMs * 2 ** failures, LONGEST_RECONNECT_MS), undefined, { signal });
    }
  }

  #get({ lastEventId }: Position, signal: AbortSignal): Promise<IncomingMessage> {
    const headers = {
      accept: "text/event-stream",
      ...this.#session,
      ...(lastEventId && { "last-event-id": lastEventId }),
    };
    return this.#client.exchange({ method: "GET", headers, signal });
  }

  #readStream(response: IncomingMessage, position: Position, afterEach?: () => void): Promise<void> {
    return this.#client.readEvents(
      response,
      ({ event = "message", id, data }) => {
        position.lastEventId = id ?? position.lastEventId;
        if (event === "message") this.#deliver(data);
        afterEach?.();
      },
      (ms) => (position.retryMs = Math.max(100, Math.min(ms, LONGEST_RECONNECT_MS))),
    );
  }

  #deliver(text: string): void {
    if (this.#life.signal.aborted || text === "") return;
    const message = parseServerMessage(text);
    if (message.kind === "response" && message.id !== null) {
      const { protocolVersion } = toObject(message.result);
      const isHandshake = this.#open.get(message.id)?.message.method === "initialize";
      if (isHandshake && isProtocolVersion(protocolVersion)) this.#session["mcp-protocol-version"] = protocolVersion;
      this.#open.delete(message.id);
    }
    this.#events.message(message, text);
  }

  /** Whether ending the response stream was all the cancellation that the request's era needs. */
  #cancel(id: Id): boolean {
    const open = this.#open.get(id);
    if (!open) return false;
    this.#open.delete(open.message.id);
    open.abort.abort();
    return envelopeOf(open.message.params) !== undefined;
  }

  #isWaiting(message: Request): boolean {
    return this.#open.get(message.id)?.message === message;
  }

  #fail(message: Message, abort: AbortController, failure: Failure): void {
    abort.abort();
    if (message.kind !== "request" || !this.#isWaiting(message) || this.#life.signal.aborted) return;
    this.#open.delete(message.id);
    this.#events.failed(message.id, failure);
  }

  #track(post: AbortController, bytes: number): void {
    if (bytes > 0) this.#posting.add(post);
    else this.#posting.delete(post);
    this.#unsentBytes += bytes;
    this.#events.congested(this.#posting.size > MOST_OPEN_REQUESTS || this.#unsentBytes > 2 * LIMITS.messageBytes);
  }
}
