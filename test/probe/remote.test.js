import { describe, expect, test } from "vitest";
import {
  createLegacyServer,
  legacyHandler,
  listen,
  modernHandler,
  sseHandler,
  withBearer,
} from "../support/http-servers.js";
import { startIssuer } from "../support/oauth-issuer.js";
import { namesIn, probeServer } from "../support/projects.js";
import { Workspace, tool } from "../support/workspace.js";

const legacy = () => createLegacyServer({ tools: [tool("add")] });
const probeRemote = (settings, env) => probeServer(new Workspace(), settings, { env });

describe("transports", () => {
  test.each([
    ["Streamable HTTP with event streams", () => legacyHandler(legacy), "http"],
    ["Streamable HTTP with JSON answers", () => legacyHandler(legacy, { enableJsonResponse: true }), "http"],
    ["a server of 2026-07-28 only", () => modernHandler(), "http"],
    ["a server of both eras", () => modernHandler(undefined, { legacy: "stateless" }), "http"],
    ["the older SSE", () => sseHandler(legacy), "sse"],
  ])(
    "%s is listed, and every request carries the headers, less a final line break",
    async (_name, handler, transport) => {
      const { url, requests } = await listen(handler());
      const outcome = await probeRemote({ url, transport, headers: { "X-Key": "${KEY}" } }, { KEY: "opener\r\n" });
      expect([...new Set(namesIn(outcome))]).toEqual(["add"]);
      expect([...new Set(requests.map(({ headers }) => headers["x-key"]))]).toEqual(["opener"]);
    },
  );

  test("a session is ended after the listing", async () => {
    const { url, requests } = await listen(legacyHandler(legacy));
    await probeRemote({ url });
    expect(requests.map(({ method }) => method)).toContain("DELETE");
  });

  test.each([
    [401, "unauthorized", /headers.*oauth/],
    [404, "http", /check url, and transport/],
    [503, "http", /HTTP 503/],
    [200, "network", /without an answer/],
  ])("a web page with status %i is a failure with advice", async (status, code, message) => {
    const { url } = await listen((_request, response) => response.writeHead(status).end("<html></html>"));
    expect(await probeRemote({ url })).toMatchObject({ code, message: expect.stringMatching(message) });
  });

  test("a server that never answers times out", async () => {
    const { url } = await listen(() => {});
    expect(await probeRemote({ url, timeout: "100ms" })).toMatchObject({ code: "timeout" });
  });

  test("a failure in one era is not taken for a server of the other", async () => {
    const handler = legacyHandler(legacy);
    const { url } = await listen((request, response) =>
      request.headers["mcp-method"] ? response.writeHead(503).end() : handler(request, response),
    );
    expect(await probeRemote({ url })).toMatchObject({ code: "http" });
  });

  test("an era that answers late is still pinned", async () => {
    const [old, modern] = [legacyHandler(() => createLegacyServer({ tools: [tool("old")] })), modernHandler()];
    let discoveries = 0;
    const { url } = await listen((request, response) => {
      const method = request.headers["mcp-method"];
      const isColdStart = method === "server/discover" && discoveries++ === 0;
      setTimeout(() => void (method ? modern : old)(request, response), isColdStart ? 2500 : 0);
    });
    expect(namesIn(await probeRemote({ url }))).toEqual(["add", "old"]);
  });

  test("a redirect to another origin gets no request", async () => {
    const other = await listen(legacyHandler(legacy));
    const { url } = await listen((_request, response) => response.writeHead(307, { location: other.url }).end());
    expect(await probeRemote({ url })).toMatchObject({ code: "redirect" });
    expect(other.requests).toEqual([]);
  });
});

describe("OAuth client credentials", () => {
  const client = { clientId: "ci", clientSecret: "a-long-client-secret" };
  const settingsFor = ({ url }, issuer) => ({
    url,
    oauth: { clientId: "ci", clientSecret: "${SECRET}", issuer: issuer.origin, scope: "read" },
  });

  test("one token, for this server and scope, opens the server", async () => {
    const issuer = await startIssuer(client);
    const server = await listen(withBearer((token) => issuer.tokens.has(token), modernHandler()));
    expect(namesIn(await probeRemote(settingsFor(server, issuer), { SECRET: client.clientSecret }))).toEqual(["add"]);
    expect([...issuer.tokens.values()]).toEqual([expect.objectContaining({ scope: "read", resource: server.url })]);
  });

  test.each([
    [
      "has no authorization endpoint",
      { metadata: { authorization_endpoint: undefined, response_types_supported: undefined } },
    ],
    ["decodes the Basic header", {}],
    ["does not decode it", { encode: (text) => text }],
  ])("an issuer that %s gives a token, for the address as it is written", async (_name, options) => {
    const SECRET = "a+b/c=d:e%f&long";
    const issuer = await startIssuer({ clientId: "ci", clientSecret: SECRET, ...options });
    const { origin } = await listen(withBearer((token) => issuer.tokens.has(token), modernHandler()));
    for (const url of [origin, `${origin}/`, `${origin}/mcp`])
      expect(namesIn(await probeRemote(settingsFor({ url }, issuer), { SECRET }))).toEqual(["add"]);
    expect([...issuer.tokens.values()].map(({ resource }) => resource)).toEqual([
      origin,
      `${origin}/`,
      `${origin}/mcp`,
    ]);
  });

  test("a refused secret is a failure that does not repeat it", async () => {
    const issuer = await startIssuer(client);
    const server = await listen(modernHandler());
    const failure = await probeRemote(settingsFor(server, issuer), { SECRET: "another-long-secret" });
    expect(failure).toMatchObject({ code: "oauth", message: expect.stringContaining("[client credentials]") });
    expect(server.requests).toEqual([]);
  });

  test("the issuer that a server names gets nothing", async () => {
    const [pinned, named] = [await startIssuer(client), await startIssuer(client)];
    const server = await listen((request, response) =>
      request.url.includes(".well-known")
        ? response.end(JSON.stringify({ resource: server.url, authorization_servers: [named.origin] }))
        : response
            .writeHead(401, { "www-authenticate": `Bearer resource_metadata="${named.origin}/.well-known/x"` })
            .end(),
    );
    const failure = await probeRemote(settingsFor(server, pinned), { SECRET: client.clientSecret });
    expect(failure).toMatchObject({ code: "unauthorized" });
    expect(named.requests).toEqual([]);
  });

  test("metadata that names another issuer gets no secret", async () => {
    const other = await startIssuer(client);
    const issuer = await startIssuer({ ...client, metadata: { issuer: other.origin } });
    const failure = await probeRemote(settingsFor(await listen(modernHandler()), issuer), {
      SECRET: client.clientSecret,
    });
    expect(failure.message).toContain("names another issuer");
    expect(issuer.requests.map(({ url }) => url)).not.toContain("/token");
  });
});
