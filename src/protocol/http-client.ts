// node:http rather than fetch, which gives up on a response after five silent minutes: a tool call may take longer.
import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { codeOf, Failure, messageOf } from "../base/failure.js";
import { load } from "../base/lazy.js";
import { LIMITS, pastLimit } from "../base/limits.js";
import type { Secrets } from "../base/secrets.js";
import type { Oauth } from "../schema/config.js";

export interface Remote {
  url: URL;
  headers: Record<string, string>;
  oauth: Oauth | undefined;
  secrets: Secrets;
}

export interface Exchange {
  method: "GET" | "POST" | "DELETE";
  url?: URL;
  headers: Record<string, string>;
  body?: string;
  signal: AbortSignal;
}

export interface ServerEvent {
  event?: string | undefined;
  id?: string | undefined;
  data: string;
}

export class HttpFailure extends Failure {
  readonly status: number;

  constructor(status: number) {
    const isAuth = status === 401 || status === 403;
    super(isAuth ? "unauthorized" : "http", `the server answered HTTP ${status}${adviceOn(status)}`);
    this.status = status;
  }

  /** A legacy server turns a modern request away with some 4xx. Missing credentials and overload say nothing of its era. */
  get meansOtherEra(): boolean {
    return this.status >= 400 && this.status < 500 && ![401, 403, 407, 408, 429].includes(this.status);
  }
}

const MOST_REDIRECTS = 3;

/** Requests to one server, with its credentials. They go to no other origin. */
export class HttpClient {
  readonly #remote: Remote;
  readonly #streams = new Set<IncomingMessage>();
  #token: Promise<string> | undefined;
  #isPaused = false;

  constructor(remote: Remote) {
    this.#remote = remote;
  }

  async exchange(exchange: Exchange): Promise<IncomingMessage> {
    const token = this.#accessToken();
    const response = await this.#follow(exchange, await token);
    if (response.statusCode !== 401 || !token) return response;
    response.destroy();
    if (this.#token === token) this.#token = undefined;
    return this.#follow(exchange, await this.#accessToken());
  }

  /** Resolves when the stream ends, however it does. Rejects only past the size limit. */
  readEvents(
    response: IncomingMessage,
    onEvent: (event: ServerEvent) => void,
    onRetry?: (ms: number) => void,
  ): Promise<void> {
    const { createParser } = load("eventsource-parser") as typeof import("eventsource-parser");
    return new Promise((resolve, reject) => {
      const overflow = (): void => {
        reject(pastLimit("messageBytes"));
        response.destroy();
      };
      const parser = createParser({
        maxBufferSize: LIMITS.messageBytes + 1024,
        onEvent: (event) => (Buffer.byteLength(event.data) > LIMITS.messageBytes ? overflow() : onEvent(event)),
        onError: ({ type }) => type === "max-buffer-size-exceeded" && overflow(),
        onRetry,
      });
      this.#streams.add(response);
      response.setEncoding("utf8").on("data", (chunk: string) => response.destroyed || parser.feed(chunk));
      response.on("close", () => {
        this.#streams.delete(response);
        resolve();
      });
      if (this.#isPaused) response.pause();
    });
  }

  setPaused(paused: boolean): void {
    this.#isPaused = paused;
    for (const stream of this.#streams) {
      if (paused) stream.pause();
      else stream.resume();
    }
  }

  #accessToken(): Promise<string> | undefined {
    const { oauth, url, secrets } = this.#remote;
    if (!oauth) return undefined;
    this.#token ??= import("./sdk/oauth.js")
      .then(({ fetchAccessToken }) => fetchAccessToken(oauth, url, secrets))
      .catch((error: unknown) => {
        this.#token = undefined;
        throw error;
      });
    return this.#token;
  }

  async #follow(exchange: Exchange, token: string | undefined): Promise<IncomingMessage> {
    const headers = {
      ...this.#remote.headers,
      ...(token && { authorization: `Bearer ${token}` }),
      ...exchange.headers,
    };
    let url = exchange.url ?? this.#remote.url;
    for (let redirects = 0; ; redirects++) {
      if (url.origin !== this.#remote.url.origin) {
        throw new Failure(
          "redirect",
          "the server points to another origin, which gets no credentials; put the final address in url",
        );
      }
      const response = await send(url, { ...exchange, headers });
      const { location } = response.headers;
      if (![307, 308].includes(response.statusCode ?? 0) || !location || redirects === MOST_REDIRECTS) return response;
      response.resume();
      url = new URL(location, url);
    }
  }
}

export function isSuccess({ statusCode = 0 }: IncomingMessage): boolean {
  return statusCode >= 200 && statusCode < 300;
}

export function isEventStream(response: IncomingMessage): boolean {
  return isSuccess(response) && /^text\/event-stream/i.test(response.headers["content-type"] ?? "");
}

/** The text of a body. Past the limit it rejects, and keeps nothing of what follows. */
export function readBody(stream: Readable, maxBytes: number = LIMITS.messageBytes): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    stream.on("data", (chunk: Buffer) => {
      if ((bytes += chunk.length) <= maxBytes) chunks.push(chunk);
      else if (bytes - chunk.length <= maxBytes) reject(pastLimit("messageBytes"));
    });
    stream.on("end", () => resolve(Buffer.concat(chunks).toString().trim()));
    stream.on("error", (error) => reject(toNetworkFailure(error)));
  });
}

function send(url: URL, { method, headers, body, signal }: Exchange): Promise<IncomingMessage> {
  const { request } = load(url.protocol === "https:" ? "node:https" : "node:http") as typeof import("node:http");
  return new Promise((resolve, reject) => {
    const outgoing = request(url, { method, headers: { "user-agent": "mcp-baseline", ...headers } }, resolve);
    // Node's own `signal` option stays tied to a pooled socket after the request has ended.
    const abort = (): void => void outgoing.destroy();
    signal.addEventListener("abort", abort);
    outgoing.on("close", () => signal.removeEventListener("abort", abort));
    outgoing.on("error", (error) => reject(toNetworkFailure(error)));
    if (signal.aborted) abort();
    else outgoing.end(body);
  });
}

function toNetworkFailure(error: unknown): Failure {
  return new Failure(
    "network",
    `the connection failed (${codeOf(error) ?? messageOf(error)}); check url and the network`,
    { cause: error },
  );
}

function adviceOn(status: number): string {
  if (status === 401) {
    return (
      ". It wants credentials: give it a token in headers, or client credentials in oauth. " +
      "If it only offers a browser login, reach it through a pinned mcp-remote bridge, with probe: manual"
    );
  }
  if (status === 403) return "; check that the credentials may use it";
  if (status === 404 || status === 405) return "; check url, and transport (sse is the older kind)";
  return status >= 300 && status < 400 ? "; put the final address in url" : "";
}
