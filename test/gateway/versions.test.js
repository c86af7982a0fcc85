import { expect, test } from "vitest";
import { serve } from "../support/gateway.js";
import { BOTH_ERAS, guarded } from "../support/guarded.js";
import { tool } from "../support/workspace.js";

const VERSION = "io.modelcontextprotocol/protocolVersion";
const rpc = (method, params) => ({ jsonrpc: "2.0", id: 1, method, params });

test.each(["/mcp", "/mcp/s"])("%s refuses what does not fit its version, as the protocol lays down", async (path) => {
  const opening = {
    result: { protocolVersion: "2024-10-07", capabilities: { tools: {} }, serverInfo: { name: "scripted" } },
  };
  const gateway = await serve(await guarded({ tools: [tool("read")], eras: BOTH_ERAS, on: { initialize: opening } }));
  const refused = (status, code, data) => ({ status, json: { id: 1, error: { code, ...(data && { data }) } } });
  const list = (version, params) =>
    gateway.http(path, {
      body: rpc("tools/list", params),
      headers: { "mcp-protocol-version": version, "mcp-method": "tools/list" },
    });
  for (const params of [undefined, { _meta: {} }, { _meta: { [VERSION]: "2026-07-28" } }])
    expect(await list("2026-07-28", params)).toMatchObject(refused(400, -32602));
  for (const requested of ["v999", "2099-01-01"])
    expect(await list(requested, { _meta: { [VERSION]: requested } })).toMatchObject(
      refused(400, -32022, { requested, supported: ["2026-07-28"] }),
    );
  for (const method of ["ping", "initialize", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"])
    expect(await gateway.modern(path, method)).toMatchObject(refused(404, -32601));

  const { headers, json } = await gateway.http(path, { body: rpc("initialize", { protocolVersion: "2025-06-18" }) });
  const statusUnder = async (version) => {
    const sent = { "mcp-session-id": headers["mcp-session-id"], "mcp-protocol-version": version };
    return (await gateway.http(path, { body: rpc("ping"), headers: sent })).status;
  };
  for (const version of ["1999-01-01", "2099-01-01", "unknown"]) expect(await statusUnder(version)).toBe(400);
  expect(await statusUnder(json.result.protocolVersion)).toBe(200);
});
