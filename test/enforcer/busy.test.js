import { request } from "node:http";
import { expect, test } from "vitest";
import { rawRun } from "../support/clients.js";
import { SECRETS, serve, TOKENS } from "../support/gateway.js";
import { BOTH_ERAS, Guarded, guarded, SERVED } from "../support/guarded.js";
import { isAlive, tool } from "../support/workspace.js";

const BLOCKING = { eras: BOTH_ERAS, tools: [tool("read"), tool("slow")], on: { "tools/call slow": { blocks: true } } };
const PATIENT = { timeout: 30_000 };

const statusOf = async (workspace) =>
  JSON.parse((await workspace.cli(["status", "--format", "json"])).stdout).servers[0].status;

test("a server that is still at work on a cancelled call is left to finish, and later calls wait", async () => {
  const workspace = await guarded(BLOCKING, { recheck: "0s", timeout: "2s" });
  const client = rawRun(workspace, "s");
  await client.open();
  client.send({ id: 1, method: "tools/call", params: { name: "slow" } });
  await expect.poll(workspace.calls).toHaveLength(1);
  client.send({ method: "notifications/cancelled", params: { requestId: 1 } });
  const later = client.call("read");

  await expect.poll(() => statusOf(workspace), PATIENT).toBe("unreachable");
  workspace.turn({ ...BLOCKING, released: true });
  expect(await later).toMatchObject(SERVED);
  expect(workspace.pids("s")).toHaveLength(1);
  expect(await statusOf(workspace)).toBe("verified");
  const { stderr } = await client.end();
  expect(stderr).toContain("unreachable");
  expect(stderr).not.toMatch(/review|approve/i);
  expect(client.messages.filter(({ id }) => id === 1)).toEqual([]);
});

test("a server that hangs on a call whose client has gone is shown as unreachable, and is started again in the end", async () => {
  const workspace = Object.assign(new Guarded(), { rest: { gateway: TOKENS } });
  await workspace.approve({ s: BLOCKING }, { recheck: "0s", timeout: "2500ms" });
  const gateway = await serve(workspace);
  const call = (name) => gateway.modern("/mcp", "tools/call", { name }, { token: SECRETS.other });
  await expect.poll(async () => (await call("s__read")).json, PATIENT).toMatchObject(SERVED);
  const client = await gateway.connect("v1", "/mcp", { token: SECRETS.agent });
  await client.toolNames();
  const session = { "mcp-session-id": client.transport.sessionId, authorization: `Bearer ${SECRETS.agent}` };
  const headers = { ...session, "content-type": "application/json", accept: "application/json, text/event-stream" };
  const leaving = request(`${gateway.origin}/mcp`, { method: "POST", headers, agent: false }).on("error", () => {});
  leaving.end(JSON.stringify({ jsonrpc: "2.0", id: "gone", method: "tools/call", params: { name: "s__slow" } }));
  await expect.poll(workspace.calls, PATIENT).toHaveLength(2);
  const hung = workspace.pids("s").at(-1);
  leaving.destroy();
  const waiting = call("s__read");

  const shown = async () => (await gateway.view("servers")).servers[0].schema_status;
  await expect.poll(shown, PATIENT).toBe("unreachable");
  expect(await statusOf(workspace)).toBe("unreachable");
  expect(workspace.audit().map(({ status }) => status)).toContain("unreachable");
  expect(isAlive(hung)).toBe(true);

  // The restart comes after ten timeouts. That is well past the 15 seconds after which an answer becomes an event stream.
  expect(JSON.parse(/^data: (.+)$/m.exec((await waiting).text)[1])).toMatchObject(SERVED);
  expect(isAlive(hung)).toBe(false);
  expect(await shown()).toBe("verified");
}, 90_000);
