import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { rawRun } from "../support/clients.js";
import { guarded, refusedAs, SERVED } from "../support/guarded.js";
import { isAlive, tool } from "../support/workspace.js";

const SCRIPT = { tools: [tool("read")] };
const HOOKS = `
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
export async function load(url, context, next) {
  while (url.includes("single-server") && !existsSync("load")) await sleep(20);
  return next(url, context);
}`;

/** A `run` that has started its server, and loads the rest of the enforcer only when it is told to. */
async function halfLoaded(workspace) {
  workspace.write("hooks.mjs", HOOKS);
  workspace.write("slow.mjs", `(await import("node:module")).register("./hooks.mjs", import.meta.url);`);
  const client = rawRun(workspace, "s", { nodeArgs: ["--import", pathToFileURL(workspace.path("slow.mjs")).href] });
  const opened = client.open();
  await expect.poll(() => workspace.pids("s")).toHaveLength(1);
  const load = () => {
    workspace.write("load", "");
    return opened;
  };
  return { client, load, pid: workspace.pids("s")[0] };
}

test("the server boots while the enforcer loads, is sent nothing until then, and is not started twice", async () => {
  const workspace = await guarded(SCRIPT);
  const { client, load, pid } = await halfLoaded(workspace);
  expect(workspace.received("s")).toEqual([]);
  await load();
  expect(await client.call("read")).toMatchObject(SERVED);
  expect(workspace.pids("s")).toEqual([pid]);
});

test.each([
  ["a quarantine", { quarantined: "Odd" }, refusedAs("quarantined"), 1],
  ["another launch", { env: { LEVEL: "debug" } }, SERVED, 2],
  ["another policy", { rules: [{ deny: "write" }] }, SERVED, 2],
])("%s that arrives meanwhile ends that process", async (_change, settings, answer, starts) => {
  const workspace = await guarded(SCRIPT);
  const { client, load, pid } = await halfLoaded(workspace);
  await workspace.approve({ s: SCRIPT }, settings);
  await expect.poll(() => isAlive(pid)).toBe(false);
  await load();
  expect(await client.call("read")).toMatchObject(answer);
  expect(workspace.pids("s")).toHaveLength(starts);
});

test("a server that dies meanwhile is reported with its exit code", async () => {
  const workspace = await guarded({ ...SCRIPT, exitCode: 7 });
  const { client, load, pid } = await halfLoaded(workspace);
  await expect.poll(() => isAlive(pid)).toBe(false);
  await load();
  expect(client.messages[0]).toMatchObject(refusedAs("unreachable"));
  expect((await client.end()).stderr).toContain("exited with code 7");
});
