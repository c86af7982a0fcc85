import { type Json, toObject } from "../../base/json.js";
import type { ClientSide, Endpoint } from "../../enforcer/endpoint.js";
import { ID_IN_USE } from "../../enforcer/calls/refusals.js";
import { isLegacyVersion } from "../../protocol/eras.js";
import {
  answerTo,
  cancelledIn,
  ERROR,
  errorAnswer,
  type Id,
  type Message,
  notification,
  type Request,
} from "../../protocol/message.js";
import type { Bearer } from "../access.js";
import type { Connection } from "./pool.js";
import type { Quota } from "./quota.js";
import type { Reply } from "./reply.js";

const MOST_BACKLOG = 100;
const MOST_BACKLOG_CHARACTERS = 1024 * 1024;
/** What a call in flight takes beside its text. */
const CALL_BYTES = 4096;
const SESSION_ENDED = errorAnswer(ERROR.internal, "The session has ended; send initialize again");

/** The calls of all sessions whose clients have gone. */
export interface Abandoned {
  quota: Quota;
  onCancel(): void;
}

/** A legacy client's connection over Streamable HTTP, with an endpoint to itself. */
export class Session implements Connection {
  owner: Bearer;
  readonly #endpoint: Endpoint;
  readonly #waiting = new Map<Id | null, { reply: Reply; progressToken: Json | undefined }>();
  readonly #abandoned: Abandoned;
  /** What cancels each call that is still in flight for a client that has gone. */
  readonly #cancellers = new Map<Id | null, () => void>();
  #agreedVersion: Json | undefined;
  /** What the server said while the client had no stream open. */
  #backlog: Message[] = [];
  #stream: Reply | undefined;
  #usedAt = performance.now();

  constructor(owner: Bearer, connect: (client: ClientSide) => Endpoint, abandoned: Abandoned) {
    this.owner = owner;
    this.#abandoned = abandoned;
    this.#endpoint = connect({ send: (message) => this.#deliver(message) });
  }

  get idleSince(): number | undefined {
    return this.#waiting.size > 0 || this.#stream?.isOpen ? undefined : this.#usedAt;
  }

  get seemsAbandoned(): boolean {
    return this.#stream?.isOpen === false;
  }

  /** A server behind `/mcp/<server>` may have agreed to a version that we do not know. */
  speaks(version: string | undefined): boolean {
    return version === undefined || version === this.#agreedVersion || isLegacyVersion(version);
  }

  post(message: Message, reply: Reply): void {
    this.#use();
    if (message.kind === "request") return this.#request(message, reply);
    this.#endpoint.receive(message, this.owner);
    const cancelled = cancelledIn(message);
    if (cancelled !== undefined) {
      this.#waiting.get(cancelled)?.reply.end();
      this.#waiting.delete(cancelled);
      this.#forget(cancelled);
    }
    reply.accept();
  }

  /** The stream for what the server says unasked. A new one replaces the old, which may be dead unnoticed. */
  listen(reply: Reply): void {
    this.#stream?.end();
    this.#stream = reply;
    reply.isEndless = true;
    reply.onClose(() => (this.#usedAt = performance.now()));
    reply.keepAlive();
    for (const message of this.#backlog.splice(0)) reply.send(message);
  }

  endStreams(): void {
    if (!this.#stream?.isOpen) return;
    this.#stream.end();
    this.#stream = undefined;
  }

  async close(): Promise<void> {
    const closed = this.#endpoint.close();
    for (const [id, { reply }] of this.#waiting) reply.send(answerTo({ id }, SESSION_ENDED));
    this.#waiting.clear();
    for (const id of this.#cancellers.keys()) this.#forget(id);
    this.#stream?.end();
    await closed;
  }

  #use(): void {
    this.#usedAt = performance.now();
    if (this.seemsAbandoned) this.#stream = undefined;
  }

  #request(asked: Request, reply: Reply): void {
    const { id, params } = asked;
    const bytes = asked.text.length + CALL_BYTES;
    if (this.#waiting.has(id) || this.#cancellers.has(id))
      return reply.fail(400, ID_IN_USE.message, ID_IN_USE.code, id);
    this.#waiting.set(id, { reply, progressToken: toObject(params._meta).progressToken });
    // In this era, a response that the client walks away from is no cancellation.
    reply.onClose(() => {
      if (this.#waiting.get(id)?.reply === reply && this.#waiting.delete(id)) this.#abandon(id, bytes);
      this.#usedAt = performance.now();
    });
    this.#endpoint.receive(asked, this.owner);
  }

  #abandon(id: Id, bytes: number): void {
    const cancel = (): void => {
      this.#cancellers.delete(id);
      this.#abandoned.onCancel();
      this.#endpoint.receive(notification("notifications/cancelled", { requestId: id }), this.owner);
    };
    this.#endpoint.abandon(id);
    this.#cancellers.set(id, cancel);
    this.#abandoned.quota.hold(cancel, bytes);
  }

  #forget(id: Id | null): void {
    const cancel = this.#cancellers.get(id);
    if (cancel) this.#abandoned.quota.release(cancel);
    this.#cancellers.delete(id);
  }

  #deliver(message: Message): void {
    if (message.kind === "response") {
      this.#agreedVersion ??= toObject(message.result).protocolVersion;
      this.#forget(message.id);
      this.#waiting.get(message.id)?.reply.send(message);
      return void this.#waiting.delete(message.id);
    }
    const reply = this.#streamFor(message.method, message.params.progressToken);
    if (reply) return reply.send(message);
    if (message.text.length <= MOST_BACKLOG_CHARACTERS)
      this.#backlog = [...this.#backlog.slice(1 - MOST_BACKLOG), message];
  }

  /** What belongs to a request goes on its stream, where it cannot be overtaken by the answer. */
  #streamFor(method: string, progressToken: Json | undefined): Reply | undefined {
    const open = [...this.#waiting.values()].filter(({ reply }) => reply.canStream);
    const standalone = this.#stream?.isOpen ? this.#stream : undefined;
    if (method === "notifications/progress")
      return open.find((request) => request.progressToken === progressToken)?.reply ?? standalone;
    const isUnrelated = method.endsWith("/list_changed") || open.length !== 1;
    return (isUnrelated ? standalone : undefined) ?? open[0]?.reply;
  }
}
