// A legacy Streamable HTTP server written by hand, since no SDK misbehaves on request.
import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { listen } from "./http-servers.js";
import { tool } from "./workspace.js";

export const answerJson = (response, status, body, headers) =>
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));

/**
 * Each member of `quirks` may be replaced while it runs:
 * - `on[method](exchange)` answers that method. An exchange has `message`, `request`, `response`, `result()` and `error()`.
 * - `write(exchange, body)` sends every answer, and `before(exchange)` may turn any request away by returning true.
 * - `stranger(exchange)` answers a session that it does not know. Clear `sessions` to play a restart.
 */
export async function quirkyServer(quirks = {}) {
  const server = await listen(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const message = JSON.parse(await text(request));
    const { id, method, params } = message;
    const send = (fields, status = 200) => server.write(exchange, { jsonrpc: "2.0", id, ...fields }, status);
    const exchange = {
      message,
      request,
      response,
      result: (result) => send({ result }),
      error: (status, code, fields) => send({ error: { code, message: "Said the server" }, ...fields }, status),
    };
    server.methods.push(method);
    if (server.before?.(exchange)) return;
    if (method === "server/discover")
      return server.on[method] ? server.on[method](exchange) : exchange.error(400, -32000);
    if (method === "initialize") {
      const session = randomUUID();
      server.sessions.add(session);
      response.setHeader("mcp-session-id", session);
      const capabilities = { tools: {}, resources: {} };
      return exchange.result({ protocolVersion: params.protocolVersion, capabilities, serverInfo: { name: "quirky" } });
    }
    if (!server.sessions.has(request.headers["mcp-session-id"])) return server.stranger(exchange);
    if (id === undefined) return response.writeHead(202).end();
    if (server.on[method]) return server.on[method](exchange);
    if (method === "tools/list") return exchange.result({ tools: server.tools });
    if (method !== "tools/call") return exchange.error(200, -32601);
    return exchange.result({ content: [{ type: "text", text: "Done." }] });
  });
  return Object.assign(
    server,
    {
      tools: [tool("add")],
      on: {},
      methods: [],
      sessions: new Set(),
      write: ({ response }, body, status) => answerJson(response, status, body),
      stranger: ({ response }) => response.writeHead(404).end(),
    },
    quirks,
  );
}
