import { execFile } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import * as library from "mcp-baseline/runtime";
import { describe, expect, test } from "vitest";
import { newClient } from "../support/clients.js";
import { guarded, printed, refusedAs } from "../support/guarded.js";
import { createLegacyServer } from "../support/http-servers.js";
import { ROOT, Workspace, tool } from "../support/workspace.js";
import { lockOf } from "../support/wired.js";

const { enforce, loadLock } = library;
const OLD = { serverInfo: { name: "legacy" }, tools: [tool("read")] };
const NEW = { ...OLD, tools: [tool("read", { description: "Reads better." })] };

async function connect(offered, options) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const client = Object.assign(newClient("v1"), { events: [] });
  client.advice = () => client.events.map(({ message }) => message).join("\n");
  await createLegacyServer(offered).connect(far);
  await client.connect(enforce(near, { server: "s", onEvent: (event) => client.events.push(event), ...options }));
  return client;
}

test("the exports are enforce and loadLock", () => {
  expect(Object.keys(library).toSorted()).toEqual(["enforce", "loadLock"]);
});

test("a loaded lock follows its file, and keeps the last good one", async () => {
  const workspace = await guarded(null);
  const client = await connect(OLD, { lock: await loadLock(pathToFileURL(workspace.path("mcp-lock.json"))) });
  expect(await client.toolNames()).toEqual([]);
  await workspace.approve({ s: OLD });
  await expect.poll(() => client.heard.map(({ method }) => method)).toContain("notifications/tools/list_changed");
  workspace.write("mcp-lock.json", "<<<<<<<");
  expect(await client.toolNames()).toEqual(["read"]);
  await workspace.approve({ s: OLD }, { quarantined: "Odd" });
  expect(await client.toolNames()).toEqual([]);
  const names = client.events.map(({ event, status }) => status ?? event);
  expect(names).toEqual(["pending", "lock-loaded", "verified", "lock-error", "lock-loaded", "quarantined"]);
});

test("with ref, it follows that revision and not the work tree", async () => {
  const workspace = await guarded(OLD);
  workspace.git("init");
  workspace.git("add", ".");
  workspace.git("commit", "-m", "Pin");
  await workspace.approve({ s: OLD }, { quarantined: "Odd" });
  const client = await connect(OLD, { lock: await loadLock(workspace.path("mcp-lock.json"), { ref: "HEAD" }) });
  expect(await client.toolNames()).toEqual(["read"]);
  workspace.git("commit", "-am", "Quarantine");
  await expect.poll(client.toolNames).toEqual([]);
});

test("events name what happened and hold no values, and a listener that throws changes nothing", async () => {
  const lock = lockOf({ serverInfo: [OLD.serverInfo], tools: OLD.tools }, { rules: [{ audit: "read" }] });
  const events = [];
  const onEvent = (event) => {
    events.push(event);
    throw new Error("a faulty listener");
  };
  const client = await connect(OLD, { lock, onEvent });
  await client.call("read");
  await expect(client.call("read", { key: "private" })).rejects.toMatchObject({ code: -32602 });
  expect(events).toMatchObject([
    { event: "status", server: "s", status: "verified", time: expect.any(String) },
    { event: "audit", tool: "read", rule: 1 },
    { event: "refused", tool: "read", reason: "invalid-arguments" },
  ]);
  expect(JSON.stringify(events)).not.toContain("private");
});

describe("a hold", () => {
  test("in memory outlasts a reconnect, writes nothing, and ends as the advice says", async () => {
    const workspace = await guarded(OLD);
    const lock = await loadLock(workspace.path("mcp-lock.json"));
    await (await connect(NEW, { lock })).close();
    const client = await connect(OLD, { lock });
    await expect(client.call("read")).rejects.toMatchObject(refusedAs("changed").error);
    expect(workspace.exists(".mcp-baseline")).toBe(false);
    expect(client.advice()).toMatch(/If it has reverted: load the lock again, and reconnect$/m);
    expect(await (await connect(OLD, { lock: await loadLock(workspace.path("mcp-lock.json")) })).toolNames()).toEqual([
      "read",
    ]);
  });

  test("in a stateDir outlasts the lock object, and the printed commands work from any folder", async () => {
    const [workspace, elsewhere] = [await guarded(OLD), new Workspace()];
    const options = async () => ({
      lock: await loadLock(workspace.path("mcp-lock.json")),
      stateDir: workspace.path("state"),
    });
    const first = await connect(NEW, await options());
    await first.close();
    const client = await connect(OLD, await options());
    expect(await client.toolNames()).toEqual([]);
    expect((await elsewhere.must(printed(first.advice(), "diff"))).stdout).toContain("better");
    await elsewhere.must(printed(client.advice(), "release"));
    expect(await client.toolNames()).toEqual(["read"]);
    expect(workspace.jsonLines("state/audit.jsonl").map(({ event }) => event)).toEqual(
      expect.arrayContaining(["drift", "release"]),
    );
  });
});

test("what cannot be enforced is an error that says why", async () => {
  const [transport, lock] = [InMemoryTransport.createLinkedPair()[0], lockOf({})];
  expect(() => enforce(transport, { lock: Promise.resolve(lock), server: "s" })).toThrow("await loadLock");
  expect(() => enforce(transport, { lock: {}, server: "s" })).toThrow("is not a lock");
  expect(() => enforce(transport, { lock, server: "z" })).toThrow('no server "z"');
  expect(() => enforce(Object.assign(transport, { sessionId: "old" }), { lock, server: "s" })).toThrow("cannot resume");
  await expect(loadLock(new Workspace().path("mcp-lock.json"))).rejects.toMatchObject({ code: "no-lock" });
});

test("its types fit client.connect of both SDKs", async () => {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: "nodenext",
    target: "es2023",
    skipLibCheck: true,
    types: [],
  };
  const workspace = new Workspace({
    "tsconfig.json": { compilerOptions, files: ["agent.mts"] },
    "agent.mts": `
      import * as v2 from "@modelcontextprotocol/client";
      import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
      import { Client } from "@modelcontextprotocol/sdk/client/index.js";
      import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
      import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
      import type { Transport as TransportV1 } from "@modelcontextprotocol/sdk/shared/transport.js";
      import { enforce, loadLock } from "mcp-baseline/runtime";
      import type { EnforcedTransport, EnforceOptions, EnforcerEvent, EventName } from "mcp-baseline/runtime";
      import type { LoadLockOptions, Lock, Status, Transport } from "mcp-baseline/runtime";

      declare const [url, first, second]: [URL, TransportV1, v2.Transport];
      const info = { name: "agent", version: "1" };
      const options: EnforceOptions = { lock: await loadLock("lock"), server: "s", onEvent: ({ tool }) => tool };
      await new Client(info).connect(enforce(first, options));
      await new Client(info).connect(enforce(new StdioClientTransport({ command: "a" }), options));
      await new Client(info).connect(enforce(new StreamableHTTPClientTransport(url), options));
      await new v2.Client(info).connect(enforce(second, options));
      await new v2.Client(info).connect(enforce(new StdioV2({ command: "a" }), options));
      await new v2.Client(info).connect(enforce(new v2.StreamableHTTPClientTransport(url), options));
      // @ts-expect-error
      enforce(first, { lock: loadLock("lock"), server: "s" });`,
  });
  mkdirSync(workspace.path("node_modules"));
  symlinkSync(ROOT, workspace.path("node_modules/mcp-baseline"), "junction");
  symlinkSync(
    `${ROOT}node_modules/@modelcontextprotocol`,
    workspace.path("node_modules/@modelcontextprotocol"),
    "junction",
  );
  const tsc = promisify(execFile)(process.execPath, [`${ROOT}node_modules/typescript/bin/tsc`, "-p", workspace.dir]);
  expect((await tsc.catch((error) => error)).stdout).toBe("");
});
