// Remote MCP servers on loopback, on the real SDKs. Each ends with the test.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";
import { createModernServer } from "./modern-server.js";

/** Serves `handler`. `requests` grows by the method, URL and headers of each request. */
export async function listen(handler) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push({ method: request.method, url: request.url, headers: request.headers });
    void handler(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { origin, url: `${origin}/mcp`, requests, close };
}

/** Streamable HTTP on the version 2 SDK. It speaks only 2026-07-28, unless `legacy` is "stateless". */
export function modernHandler(factory = () => createModernServer(), { legacy = "reject" } = {}) {
  return toNodeHandler(createMcpHandler(factory, { legacy }));
}

/** A server on the version 1 SDK that lists `state.tools` as they are at the time, and echoes a call's arguments. */
export function createLegacyServer(state) {
  const server = new Server({ name: "legacy", version: "1.0.0" }, { capabilities: { tools: { listChanged: true } } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: state.tools }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => ({
    content: [{ type: "text", text: JSON.stringify(params.arguments ?? {}) }],
  }));
  return server;
}

/** Streamable HTTP with sessions, on the version 1 SDK. `options` go to its transport. */
export function legacyHandler(factory, options = {}) {
  const sessions = new Map();
  return async (request, response) => {
    const id = request.headers["mcp-session-id"];
    if (id && !sessions.has(id)) return void response.writeHead(404).end();
    let transport = sessions.get(id);
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (session) => void sessions.set(session, transport),
        ...options,
      });
      await factory().connect(transport);
    }
    await transport.handleRequest(request, response);
  };
}

/** The older HTTP+SSE transport, on the version 1 SDK. */
export function sseHandler(factory) {
  const sessions = new Map();
  return async (request, response) => {
    if (request.method === "GET") {
      const transport = new SSEServerTransport("/messages", response);
      sessions.set(transport.sessionId, transport);
      return factory().connect(transport);
    }
    const transport = sessions.get(new URL(request.url, "http://loopback").searchParams.get("sessionId"));
    return transport ? transport.handlePostMessage(request, response) : response.writeHead(404).end();
  };
}

/** `handler` behind a check of the bearer token. */
export function withBearer(isValid, handler) {
  return (request, response) =>
    isValid(/^Bearer (.+)$/.exec(request.headers.authorization ?? "")?.[1])
      ? handler(request, response)
      : response.writeHead(401).end();
}
