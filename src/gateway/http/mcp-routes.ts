// Streamable HTTP, straight on node:http: this is the path of every call.
import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { type Json, toObject } from "../../base/json.js";
import type { ClientSide, Endpoint } from "../../enforcer/endpoint.js";
import type { Guard } from "../../enforcer/guard.js";
import { envelopeKey, envelopeOf } from "../../protocol/eras.js";
import { ERROR, type Message, type Request } from "../../protocol/message.js";
import type { Bearer } from "../access.js";
import type { Fleet } from "../fleet.js";
import type { Catalog } from "../unified/catalog.js";
import { UnifiedEndpoint } from "../unified/endpoint.js";
import { mismatchedHeader } from "./mirrored.js";
import { Pool } from "./pool.js";
import type { Reply } from "./reply.js";
import { Session } from "./session.js";
import { SharedConnection } from "./shared-connection.js";

/** One HTTP request to `/mcp`, or to `/mcp/<server>` if there is a `guard`. */
export interface Visit {
  request: IncomingMessage;
  reply: Reply;
  bearer: Bearer;
  guard: Guard | undefined;
}

/** These start no process, so they cost a few hundred bytes each. */
const MOST_UNIFIED_CONNECTIONS = 10_000;

export class McpRoutes {
  readonly unified = new Pool<Session | SharedConnection>(MOST_UNIFIED_CONNECTIONS);
  readonly direct: Pool<Session | SharedConnection>;
  readonly #fleet: Fleet;
  readonly #catalog: Catalog;

  constructor(fleet: Fleet, catalog: Catalog, maxConnections: number) {
    this.#fleet = fleet;
    this.#catalog = catalog;
    this.direct = new Pool(maxConnections);
  }

  post(visit: Visit, message: Message): void {
    const { request, reply } = visit;
    const envelope = message.kind === "response" ? undefined : envelopeOf(message.params);
    reply.isModern = envelope !== undefined;
    if (message.kind !== "request") return envelope ? reply.accept() : this.#sessionOf(visit)?.post(message, reply);

    const header = mismatchedHeader(request.headers, message, this.#inputSchemaOf(visit, message));
    if (header) {
      this.#fleet.runtime.emit(visit.guard?.name ?? "*", { event: "refused", reason: "header-mismatch" });
      return reply.fail(
        400,
        `Header mismatch: ${header} must say what the body says`,
        ERROR.headerMismatch,
        message.id,
      );
    }
    reply.isEndless = message.method === "subscriptions/listen";
    if (envelope) this.#sharedFor(visit, envelopeKey(envelope))?.ask(message, reply);
    else if (message.method === "initialize") this.#newSession(visit)?.post(message, reply);
    else this.#sessionOf(visit)?.post(message, reply);
  }

  get(visit: Visit): void {
    const { request, reply } = visit;
    if (request.headers["mcp-session-id"] === undefined || !reply.canStream) return refuseMethod(reply);
    this.#sessionOf(visit)?.listen(reply);
  }

  delete(visit: Visit): void {
    if (!this.#sessionOf(visit)) return;
    this.#poolOf(visit).end(keyOf(visit, "session", visit.request.headers["mcp-session-id"]));
    visit.reply.accept(200);
  }

  #sessionOf(visit: Visit): Session | undefined {
    const id = visit.request.headers["mcp-session-id"];
    const session = this.#poolOf(visit).get(keyOf(visit, "session", id));
    if (session instanceof Session) return session;
    if (id === undefined)
      visit.reply.fail(400, "Bad request: begin with initialize, and send the Mcp-Session-Id that it gives");
    else visit.reply.fail(404, "Session not found: it has ended, or is with another replica; send initialize again");
    return undefined;
  }

  #newSession(visit: Visit): Session | undefined {
    const id = randomUUID();
    const session = this.#open(visit, keyOf(visit, "session", id), Session);
    if (session) visit.reply.headers["mcp-session-id"] = id;
    return session;
  }

  #sharedFor(visit: Visit, envelope: string): SharedConnection | undefined {
    const key = keyOf(visit, "shared", visit.guard && envelope);
    const shared = this.#poolOf(visit).get(key);
    return shared instanceof SharedConnection ? shared : this.#open(visit, key, SharedConnection);
  }

  #open<C extends Session | SharedConnection>(
    visit: Visit,
    key: string,
    Kind: new (owner: Bearer, connect: (client: ClientSide) => Endpoint) => C,
  ): C | undefined {
    const { guard, bearer, reply } = visit;
    const pool = this.#poolOf(visit);
    const connect = (client: ClientSide): Endpoint =>
      guard
        ? this.#fleet.connect(guard, { ...client, died: () => queueMicrotask(() => pool.end(key)) })
        : new UnifiedEndpoint(this.#catalog, this.#fleet.runtime, client);
    const connection = pool.open(key, () => new Kind(bearer, connect));
    if (!connection)
      reply.fail(503, "Too many connections: all are in use; try again, or have the limit raised", ERROR.internal);
    return connection;
  }

  #poolOf({ guard }: Visit): Pool<Session | SharedConnection> {
    return guard ? this.direct : this.unified;
  }

  #inputSchemaOf({ guard }: Visit, { method, params }: Request): Json | undefined {
    if (method !== "tools/call" || typeof params.name !== "string") return undefined;
    const route = guard ? undefined : this.#catalog.route(params.name);
    const [tool] =
      (guard ?? route?.member.guard)?.standing.approved?.variantsOf({
        kind: "tool",
        name: route?.name ?? params.name,
      }) ?? [];
    return toObject(tool?.value).inputSchema;
  }
}

export function refuseMethod(reply: Reply): void {
  reply.headers.allow = "POST";
  reply.fail(405, "Method not allowed: this is an MCP endpoint, for Streamable HTTP");
}

/** With the token and the server in the key, a session's id is of no use to anyone else. */
function keyOf({ bearer, guard }: Visit, kind: "session" | "shared", id: string | string[] | undefined): string {
  return `${bearer.id} ${guard?.name ?? ""} ${kind} ${String(id)}`;
}
