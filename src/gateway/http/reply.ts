import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import { toObject } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { answerTo, ERROR, errorAnswer, type Id, type Message } from "../../protocol/message.js";

/** Servers may be shared, so a client that does not read is dropped rather than waited for. */
const MOST_UNREAD = 2 * LIMITS.messageBytes;

/** By error code, which a server may have made any JSON value. */
const MODERN_STATUS = new Map<unknown, number>([
  [ERROR.methodNotFound, 404],
  [ERROR.headerMismatch, 400],
  [ERROR.missingCapability, 400],
  [ERROR.unsupportedVersion, 400],
]);

/** The HTTP response to one MCP request. It is plain JSON, unless something has to be said before the answer. */
export class Reply {
  readonly headers: OutgoingHttpHeaders = {};
  isModern = false;
  /** Whether it stays open for as long as the client likes, so that a stop does not wait for it. */
  isEndless = false;
  readonly #response: ServerResponse;

  constructor(response: ServerResponse) {
    this.#response = response;
  }

  get isOpen(): boolean {
    return !this.#response.writableEnded && !this.#response.destroyed;
  }

  get canStream(): boolean {
    return this.isOpen && /text\/event-stream|\*\/\*/.test(this.#response.req.headers.accept ?? "*/*");
  }

  /** `listener` is called once it has ended, by our doing or the client's. */
  onClose(listener: () => void): void {
    this.#response.once("close", listener);
  }

  /** A response ends it. */
  send(message: Message): void {
    if (message.kind !== "response") return this.#write(`event: message\ndata: ${message.text}\n\n`);
    if (this.#response.headersSent) this.#write(`event: message\ndata: ${message.text}\n\n`);
    else this.sendJson((this.isModern && MODERN_STATUS.get(toObject(message.error).code)) || 200, message.text);
    this.end();
  }

  /** Opens the stream. Proxies and clients give up on a response that stays silent. */
  keepAlive(): void {
    this.#write(": waiting\n\n");
  }

  accept(status = 202): void {
    this.#response.writeHead(status).end();
  }

  fail(status: number, message: string, code: number = ERROR.invalidRequest, id: Id | null = null): void {
    if (status === 401) this.headers["www-authenticate"] = "Bearer";
    if (status === 503) this.headers["retry-after"] = "1";
    this.sendJson(status, answerTo({ id }, errorAnswer(code, message)).text);
  }

  end(): void {
    if (!this.#response.headersSent) this.keepAlive();
    if (this.isOpen) this.#response.end();
  }

  sendJson(status: number, text: string): void {
    if (!this.isOpen) return;
    const body = Buffer.from(text);
    this.#response
      .writeHead(status, { ...this.headers, "content-type": "application/json", "content-length": body.length })
      .end(body);
  }

  #write(text: string): void {
    const response = this.#response;
    if (!this.canStream) return;
    if (!response.headersSent) {
      response.writeHead(200, {
        ...this.headers,
        "content-type": "text/event-stream",
        "cache-control": "no-cache, no-transform",
        "x-accel-buffering": "no",
      });
    }
    if (response.writableLength > MOST_UNREAD) response.destroy();
    else response.write(text);
  }
}
