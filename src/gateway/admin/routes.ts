import { hostname } from "node:os";
import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { toFileText } from "../../base/canonical.js";
import { attempt, Failure, toFailure } from "../../base/failure.js";
import { inertJson } from "../../base/invisible.js";
import { isObject, type JsonObject } from "../../base/json.js";
import { parseJson } from "../../base/json-text.js";
import { type Role, targetOf } from "../../config/settings.js";
import type { EnforcedServer } from "../../enforcer/approval/enforced-server.js";
import { readBody } from "../../protocol/http-client.js";
import { renderChangesHtml } from "../../report/html.js";
import { recentAudit } from "../../store/audit-log.js";
import { toStoredSnapshot } from "../../store/snapshot.js";
import type { Access, Bearer } from "../access.js";
import type { Servers } from "../servers.js";
import type { UnifiedSurface } from "../unified/unified-surface.js";
import { approve, dropPins, quarantine, release } from "./actions.js";
import type { Overviews } from "./overview.js";

export interface AdminParts {
  access: Access;
  servers: Servers;
  unified: UnifiedSurface;
  overviews: Overviews;
}

type Env = { Bindings: HttpBindings; Variables: { bearer: Bearer } };

const MOST_BODY_BYTES = 16 * 1024;
const MOST_AUDIT_LINES = 1000;
const STATUS_OF: Record<string, ContentfulStatusCode> = {
  usage: 400,
  "not-found": 404,
  conflict: 409,
  "too-large": 413,
};

export function needsRole(access: Access, roleFor: (method: string) => Role): MiddlewareHandler<Env> {
  return async (context, next) => {
    const bearer = access.admit(context.req.header("authorization"), roleFor(context.req.method));
    if (!("status" in bearer)) {
      context.set("bearer", bearer);
      return next();
    }
    if (bearer.status === 401) context.header("www-authenticate", "Bearer");
    return reply(context, { error: bearer.message }, bearer.status);
  };
}

/** Everything under `/admin`. Reading takes a viewer, and anything else a developer. */
export function adminRoutes({ access, servers, unified, overviews }: AdminParts): Hono<Env> {
  const { runtime } = servers;
  const serverIn = (context: Context): EnforcedServer => {
    const server = servers.named(context.req.param("server") ?? "");
    if (!server) throw new Failure("not-found", "no server of this name is behind this gateway");
    server.refresh();
    return server;
  };
  const enforced = (): EnforcedServer[] => servers.names.flatMap((name) => servers.named(name) ?? []);
  const verifyAgain = (server: EnforcedServer): Promise<unknown> | undefined =>
    unified.upstreamNamed(server.name)?.list();
  const acting =
    (act: (server: EnforcedServer, actor: string, body: JsonObject) => unknown) =>
    async (context: Context<Env>): Promise<Response> => {
      const body = await bodyOf(context);
      const server = serverIn(context);
      await act(server, context.get("bearer").name, body);
      await verifyAgain(server);
      return reply(context, overviews.of(server));
    };

  return new Hono<Env>()
    .use(needsRole(access, (method) => (method === "GET" || method === "HEAD" ? "viewer" : "developer")))
    .get("/servers", async (context) => {
      await Promise.all(unified.upstreams.map((upstream) => upstream.ready()));
      const { name, role } = context.get("bearer");
      return reply(context, { token: { name, role }, servers: enforced().map((server) => overviews.of(server)) });
    })
    .get("/servers/:server", async (context) => {
      await unified.upstreamNamed(serverIn(context).name)?.ready();
      const overview = overviews.of(serverIn(context));
      return reply(context, {
        ...overview,
        html: context.req.query("html") === undefined ? undefined : renderChangesHtml(overview.changes),
      });
    })
    .get("/servers/:server/snapshot", (context) => {
      const server = serverIn(context);
      const { approved, source, settings } = server.approval;
      const outcome =
        overviews.candidateOf(server) ??
        (approved && source !== "lock" ? { surface: approved, duplicates: [] } : undefined);
      if (!outcome) throw new Failure("not-found", `${server.name} has neither drift nor a local pin`);
      const snapshot = toStoredSnapshot(
        new Map([[server.name, { probed: targetOf(settings), partial: true, outcome }]]),
      );
      return context.body(toFileText(snapshot), 200, {
        "content-type": "application/json",
        "content-disposition": `attachment; filename="${server.name}.snapshot.json"`,
      });
    })
    .get("/audit", (context) => {
      const limit = Number(context.req.query("limit") ?? 100);
      if (!Number.isInteger(limit) || limit < 1 || limit > MOST_AUDIT_LINES)
        throw new Failure("usage", `limit must be from 1 to ${MOST_AUDIT_LINES}`);
      return reply(context, { events: runtime.stateDir === undefined ? [] : recentAudit(runtime.stateDir, limit) });
    })
    .post(
      "/servers/:server/approve_schema",
      acting(async (server, actor, { digest }) => {
        if (typeof digest !== "string")
          throw new Failure("usage", 'send { "digest": … } with the "observed" that you reviewed');
        await verifyAgain(server);
        await approve(server, actor, digest, { launcher: servers.launcherFor(server), overviews });
      }),
    )
    .post(
      "/servers/:server/quarantine",
      acting((server, actor, { reason }) => {
        if (reason !== undefined && typeof reason !== "string") throw new Failure("usage", '"reason" must be text');
        quarantine(server, actor, reason || `Held back by ${actor}`);
      }),
    )
    .post("/servers/:server/release", acting(release))
    .post("/schemas/clear", async (context) => {
      const cleared = enforced().filter(dropPins);
      const actor = context.get("bearer").name;
      for (const server of cleared.length > 0 ? cleared.map(({ name }) => name) : ["*"])
        runtime.emit(server, { event: "clear", actor });
      await Promise.all(cleared.flatMap((server) => verifyAgain(server) ?? []));
      return reply(context, { cleared: cleared.map(({ name }) => name) });
    })
    .post("/reload", async (context) => {
      runtime.emit("*", { event: "reload", actor: context.get("bearer").name });
      const failure = await runtime.locks.reload();
      if (failure)
        throw new Failure("conflict", `the lock did not load, so the last good one stays in force: ${failure.message}`);
      for (const server of enforced()) server.refresh();
      return reply(context, { reloaded: true });
    })
    .onError((error, context) => reply(context, { error: error.message }, STATUS_OF[toFailure(error).code] ?? 500));
}

/** It names the replica, since state is per replica. It is read in terminals, so nothing in it is invisible. */
function reply(context: Context, fields: object, status: ContentfulStatusCode = 200): Response {
  return context.body(`${inertJson({ ...fields, replica: hostname() }, 2)}\n`, status, {
    "content-type": "application/json",
  });
}

async function bodyOf(context: Context<Env>): Promise<JsonObject> {
  const text = await readBody(context.env.incoming, MOST_BODY_BYTES).catch(() => {
    throw new Failure("too-large", "the body is past the limit of 16 KiB");
  });
  const parsed = attempt(() => parseJson(text || "{}"));
  if (parsed instanceof Failure || parsed.hasDuplicateKey || !isObject(parsed.value))
    throw new Failure("usage", "the body must be one JSON object");
  return parsed.value;
}
