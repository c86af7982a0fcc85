// A real OpenID provider on loopback, an MCP server that takes its tokens, and a person who signs in.
import { generateKeyPairSync } from "node:crypto";
import Provider, { errors } from "oidc-provider";
import { vi } from "vitest";
import { createLegacyServer, legacyHandler, listen } from "./http-servers.js";
import { answerJson } from "./quirky-server.js";
import { tool } from "./workspace.js";

const KEY = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
const LIFETIMES = ["AccessToken", "Grant", "IdToken", "Interaction", "RefreshToken", "Session"];
// The provider's own pages load a font from the internet.
const CONSENT_PAGE = '<!doctype html><form method="post"><button>Allow</button></form>';

/**
 * It rotates refresh tokens, and revokes the whole grant when one is used twice. `grants` grows by the form of each
 * token request, and `issued` by each token. Set `hold` to a function to delay or to answer a token request.
 */
export async function startProvider({ accessSeconds = 3600, ...configuration } = {}) {
  const site = await listen(async (request, response) => {
    if (request.url === "/token") await site.hold?.(response);
    if (response.writableEnded) return;
    if (!request.url.startsWith("/interaction/")) return oidc.callback()(request, response);
    if (request.method === "GET") return response.writeHead(200, { "content-type": "text/html" }).end(CONSENT_PAGE);
    const { params } = await oidc.interactionDetails(request, response);
    const grant = new oidc.Grant({ accountId: "person", clientId: params.client_id });
    grant.addOIDCScope(params.scope ?? "");
    if (params.resource) grant.addResourceScope(params.resource, params.scope ?? "");
    const result = site.refusal ?? { login: { accountId: "person" }, consent: { grantId: await grant.save() } };
    return oidc.interactionFinished(request, response, result);
  });
  // It warns that it keeps its state in memory.
  const warning = vi.spyOn(console, "warn").mockImplementation(() => {});
  const oidc = new Provider(site.origin, {
    jwks: { keys: [KEY] },
    cookies: { keys: ["for tests"] },
    ttl: { ...Object.fromEntries(LIFETIMES.map((kind) => [kind, 3600])), AccessToken: accessSeconds },
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    renderError: (context, out) => void (context.body = out),
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo(_context, audience) {
          if (!audience.startsWith("http://127.0.0.1")) throw new errors.InvalidTarget();
          return { audience, scope: "read write", accessTokenFormat: "opaque" };
        },
      },
    },
    ...configuration,
  });
  warning.mockRestore();
  Object.assign(site, { oidc, grants: [], issued: [] });
  oidc.on("grant.error", (context, { error }) => site.grants.push({ ...context.oidc.params, error }));
  oidc.on("grant.success", ({ oidc: { params }, body }) => {
    site.grants.push({ ...params });
    site.issued.push(...[body.access_token, body.refresh_token].filter(Boolean));
  });
  site.refreshes = () => site.grants.filter((grant) => grant.grant_type === "refresh_token");
  return site;
}

/** A server behind `provider`. A call needs the scope `callScope`, and `expire()` makes it refuse every token so far. */
export async function startProtected(provider, handler) {
  const state = { tools: [tool("add")] };
  const serve = handler ?? legacyHandler(() => createLegacyServer(state));
  const expired = new Set();
  const server = await listen(async (request, response) => {
    if (request.url.startsWith("/.well-known/"))
      return answerJson(response, 200, {
        resource: server.url,
        authorization_servers: [server.issuer],
        scopes_supported: ["read"],
      });
    const challenge = (status, more = "") =>
      response
        .writeHead(status, {
          "www-authenticate": `Bearer ${more}resource_metadata="${server.origin}/.well-known/here"`,
        })
        .end();
    const bearer = request.headers.authorization?.slice("Bearer ".length);
    const token = bearer && !expired.has(bearer) && (await provider.oidc.AccessToken.find(bearer));
    if (token?.aud !== server.url) return challenge(401);
    if (!token.scopes.has(server.scope)) return challenge(403, `error="insufficient_scope", scope="${server.scope}", `);
    return serve(request, response);
  });
  const expire = () => provider.issued.forEach((token) => expired.add(token));
  return Object.assign(server, { issuer: provider.origin, scope: "read", state, expire });
}

/** Goes through the provider's pages as a browser would, and gives the address that it is sent back to. */
export async function consent(address) {
  const cookies = new Map();
  let url = new URL(address);
  while (url.pathname !== "/callback") {
    const response = await fetch(url, {
      method: url.pathname.startsWith("/interaction/") ? "POST" : "GET",
      headers: { cookie: [...cookies.values()].join("; ") },
      redirect: "manual",
    });
    for (const line of response.headers.getSetCookie()) cookies.set(line.split("=")[0], line.split(";")[0]);
    if (!response.headers.has("location")) throw new Error(await response.text());
    url = new URL(response.headers.get("location"), url);
  }
  return url;
}

/** The address that a running `login` has printed. */
export const addressFrom = (child) =>
  Promise.race([
    vi.waitUntil(() => /^http\S+(?=\n)/m.exec(child.output.stdout)?.[0], { timeout: 20_000, interval: 10 }),
    child.finished.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);

/** Runs a `login` command to its end. */
export async function login(workspace, args = ["login", "s"], options) {
  const child = workspace.start([...args, "--no-browser"], options);
  await fetch(await consent(await addressFrom(child)));
  return child.finished;
}
