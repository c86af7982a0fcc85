// A remote server may hang up on a call and expect its client to come back for the result.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { InMemoryEventStore } from "@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, test } from "vitest";
import { httpTransport, newClient } from "../support/clients.js";
import { serve } from "../support/gateway.js";
import { pinnedLive } from "../support/guarded.js";
import { legacyHandler, listen } from "../support/http-servers.js";
import { tool } from "../support/workspace.js";

const DONE = { content: [{ type: "text", text: "Done" }] };
const CALL = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "poll" } };

/** A gateway in front of a server that hangs up on each call, and answers once it is asked again. */
async function started(retryInterval) {
  let resumed = () => {};
  const handler = legacyHandler(
    () => {
      const server = new Server({ name: "polling", version: "1.0.0" }, { capabilities: { tools: {} } });
      server.setRequestHandler(ListToolsRequestSchema, () => ({
        tools: [tool("poll", { inputSchema: { type: "object", properties: { text: {} } } })],
      }));
      server.setRequestHandler(CallToolRequestSchema, async (_, { closeSSEStream }) => {
        closeSSEStream();
        await new Promise((resolve) => (resumed = resolve));
        return DONE;
      });
      return server;
    },
    { eventStore: new InMemoryEventStore(), retryInterval },
  );
  const remote = await listen((request, response) => {
    const writeHead = response.writeHead.bind(response);
    if (request.headers["last-event-id"]) response.writeHead = (...args) => (resumed(), writeHead(...args));
    return handler(request, response);
  });
  const returns = () => remote.requests.filter(({ headers }) => headers["last-event-id"]).length;
  return { gateway: await serve(await pinnedLive({ url: remote.url })), returns };
}

async function sessionHeaders(gateway, protocolVersion) {
  const body = {
    jsonrpc: "2.0",
    id: 0,
    method: "initialize",
    params: { protocolVersion, capabilities: {}, clientInfo: { name: "raw", version: "1" } },
  };
  return { "mcp-session-id": (await gateway.http("/mcp/s", { body })).headers["mcp-session-id"] };
}

test("at /mcp/<server>, the client is given the server's wait, and decides when the server is asked again", async () => {
  const { gateway, returns } = await started(15_000);
  const headers = await sessionHeaders(gateway, "2025-11-25");
  const { text } = await gateway.http("/mcp/s", { body: CALL, headers });
  expect(text).toMatch(/retry: 15000\n\n$/);
  expect(text).not.toContain("Done");
  expect(returns()).toBe(0);

  const [, id] = /^id: (.+)$/m.exec(text);
  const resumed = gateway.http("/mcp/s", { headers: { ...headers, "last-event-id": id } });
  await expect.poll(returns, { timeout: 10_000 }).toBe(1);
  expect((await resumed).text).toContain("Done");
});

test.each([
  ["a large call", 100, { text: "x".repeat(12 * 1024) }],
  ["a server that names no wait", undefined, {}],
])("for %s, the gateway keeps the connection and waits by itself", async (_, retryMs, args) => {
  const { gateway, returns } = await started(retryMs);
  const headers = await sessionHeaders(gateway, "2025-11-25");
  const body = { ...CALL, params: { name: "poll", arguments: args } };
  expect((await gateway.http("/mcp/s", { body, headers })).text).toContain("Done");
  expect(returns()).toBe(1);
});

test("a gateway that is stopping waits for a client that it has told to come back", async () => {
  const { gateway } = await started(15_000);
  const headers = await sessionHeaders(gateway, "2025-11-25");
  const [, id] = /^id: (.+)$/m.exec((await gateway.http("/mcp/s", { body: CALL, headers })).text);
  gateway.child.kill("SIGTERM");
  await expect.poll(async () => (await gateway.http("/readyz")).status).toBe(503);
  expect((await gateway.http("/mcp/s", { headers: { ...headers, "last-event-id": id } })).text).toContain("Done");
  await expect.poll(() => gateway.child.exitCode, { timeout: 10_000 }).toBe(0);
});

test.each([
  ["v1", "/mcp/s", "poll"],
  ["v2", "/mcp/s", "poll"],
  ["v1", "/mcp", "s__poll"],
])("a %s SDK client at %s gets the result", async (kind, path, name) => {
  const { gateway, returns } = await started(100);
  const client = newClient(kind);
  await client.connect(httpTransport(kind, gateway.origin + path));
  expect(await client.call(name)).toMatchObject(DONE);
  expect(returns()).toBe(1);
});
