import * as v2 from "@modelcontextprotocol/client";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { enforce, loadLock } from "mcp-baseline/runtime";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { ASKING_SERVER } from "../support/asking-server.js";
import { httpTransport, newClient, stdioTransport } from "../support/clients.js";
import { guarded, pinnedLive, refusedAs } from "../support/guarded.js";
import { createLegacyServer, legacyHandler, listen, sseHandler, withBearer } from "../support/http-servers.js";
import { askingHandler, modernTour } from "../support/modern-tour.js";
import { isAlive, tool } from "../support/workspace.js";
import { lockOf } from "../support/wired.js";

const ECHO = tool("echo", { inputSchema: { type: "object", properties: { text: { type: "string" } } } });
const LOCK = () => lockOf({ serverInfo: [{ name: "legacy" }], tools: [ECHO] });
const lockIn = (workspace) => loadLock(workspace.path("mcp-lock.json"));

const TRANSPORTS = {
  http: async (kind, state) => httpTransport(kind, (await listen(legacyHandler(() => createLegacyServer(state)))).url),
  async sse(kind, state) {
    const { url } = await listen(sseHandler(() => createLegacyServer(state)));
    return new (kind === "v1" ? SSEClientTransport : v2.SSEClientTransport)(new URL(url));
  },
  async memory(kind, state) {
    const [near, far] = (kind === "v1" ? InMemoryTransport : v2.InMemoryTransport).createLinkedPair();
    await createLegacyServer(state).connect(far);
    return near;
  },
};

describe.each(["v1", "v2", "auto"])("a %s client", (kind) => {
  test.each(Object.keys(TRANSPORTS))("over %s is served, refused, and kept from drift", async (name) => {
    const [client, state] = [newClient(kind), { tools: [ECHO] }];
    await client.connect(enforce(await TRANSPORTS[name](kind, state), { lock: LOCK(), server: "s" }));
    expect(await client.toolNames()).toEqual(["echo"]);
    expect((await client.call("echo", { text: "a" })).content[0].text).toBe('{"text":"a"}');
    await expect(client.call("echo", { text: 1 })).rejects.toMatchObject({ code: -32602 });
    state.tools = [tool("echo")];
    expect(await client.toolNames()).toEqual([]);
    await expect(client.call("echo")).rejects.toMatchObject(refusedAs("changed").error);
  });

  test("over stdio is served, and hears when the server dies", async () => {
    const workspace = await guarded({ tools: [ECHO, tool("die")], on: { "tools/call die": { exitCode: 1 } } });
    const client = newClient(kind);
    const transport = stdioTransport(kind, { ...workspace.settings.s, cwd: workspace.dir });
    await client.connect(enforce(transport, { lock: await lockIn(workspace), server: "s" }));
    const closed = new Promise((resolve) => (client.onclose = resolve));
    expect((await client.call("echo")).content).toHaveLength(1);
    await expect(client.call("die")).rejects.toMatchObject(refusedAs("unreachable").error);
    await closed;
    expect(workspace.pids("s").filter(isAlive)).toEqual([]);
  });

  test.each([
    ["a command that does not exist", () => stdioTransport(kind, { command: "no-such-mcp-server" })],
    ["a 401", async () => httpTransport(kind, (await listen(withBearer(() => false))).url)],
    [
      "a 500",
      async () => httpTransport(kind, (await listen((_request, response) => response.writeHead(500).end())).url),
    ],
  ])("gets from connect the error of %s, as without the enforcer", async (_fault, newTransport) => {
    const errorOf = (transport) =>
      newClient(kind)
        .connect(transport)
        .catch((error) => error);
    const direct = await errorOf(await newTransport());
    const enforced = await errorOf(enforce(await newTransport(), { lock: LOCK(), server: "s" }));
    expect(enforced).toBeInstanceOf(direct.constructor);
    expect([enforced.message, enforced.code]).toEqual([direct.message, direct.code]);
  });
});

test("a modern client keeps retries, subscriptions and list_changed over stdio", async () => {
  const launch = { command: process.execPath, args: [ASKING_SERVER] };
  const lock = await lockIn(await pinnedLive(launch));
  const [direct, enforced] = await Promise.all([
    modernTour(stdioTransport("modern", launch)),
    modernTour(enforce(stdioTransport("modern", launch), { lock, server: "s" })),
  ]);
  expect(enforced).toEqual(direct);
});

test("and over HTTP, with its arguments in headers", async () => {
  const [remote, twin] = [await listen(askingHandler()), await listen(askingHandler())];
  const lock = await lockIn(await pinnedLive({ url: remote.url }));
  const enforced = await modernTour(enforce(httpTransport("modern", remote.url), { lock, server: "s" }));
  expect(enforced).toEqual(await modernTour(httpTransport("modern", twin.url)));
  expect(remote.requests.map(({ headers }) => headers["mcp-param-region"])).toContain("north");
});

test("a transport that was never started is closed too", async () => {
  const [client, [near, far]] = [newClient("v1"), InMemoryTransport.createLinkedPair()];
  const closed = new Promise((resolve) => (far.onclose = () => resolve("closed")));
  await client.connect(enforce(near, { lock: lockOf(undefined), server: "s" }));
  expect(client.getInstructions()).toContain("has not been approved");
  await client.close();
  expect(await closed).toBe("closed");
});

test("a client that asks a silent legacy server for its era still connects", async () => {
  const workspace = await guarded({ tools: [ECHO], on: { "server/discover": { silent: true } } });
  const client = new v2.Client(
    { name: "patient", version: "1" },
    { versionNegotiation: { mode: "auto", probe: { timeoutMs: 200 } } },
  );
  onTestFinished(() => client.close());
  const transport = stdioTransport("v2", { ...workspace.settings.s, cwd: workspace.dir });
  await client.connect(enforce(transport, { lock: await lockIn(workspace), server: "s" }));
  expect((await client.listTools()).tools).toEqual([ECHO]);
});

test.each([
  ["v1", "legacy"],
  ["modern", "modern"],
])("a %s client's cancellation ends its call, and reaches the server", async (kind, era) => {
  const workspace = await guarded({ eras: [era], tools: [ECHO], on: { "tools/call": { silent: true } } });
  const [client, stop] = [newClient(kind), new AbortController()];
  const transport = stdioTransport(kind, { ...workspace.settings.s, cwd: workspace.dir });
  await client.connect(enforce(transport, { lock: await lockIn(workspace), server: "s" }));
  const call = client.request({ method: "tools/call", params: { name: "echo" } }, z.object({}), {
    signal: stop.signal,
  });
  await expect.poll(workspace.calls).toHaveLength(1);
  stop.abort("enough");
  await expect(call).rejects.toThrow("enough");
  await expect
    .poll(() => workspace.received("s").at(-1))
    .toMatchObject({ method: "notifications/cancelled", params: { requestId: workspace.calls()[0].id } });
});
