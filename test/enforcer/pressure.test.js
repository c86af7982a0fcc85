// Each flood is 100 MB. What is not read must wait with its sender, or be dropped: the heap could not hold it.
import { expect, test } from "vitest";
import { rawRun } from "../support/clients.js";
import { pin } from "../support/projects.js";
import { isAlive, ROOT, Workspace } from "../support/workspace.js";

const LINES = 2000;

async function start(mode) {
  const workspace = new Workspace({ mode, sent: "0" });
  workspace.configure({ s: { command: process.execPath, args: [`${ROOT}test/support/flooding-server.js`] } });
  await pin(workspace, { s: { tools: [{ name: "go", inputSchema: { type: "object" } }] } });
  const client = rawRun(workspace, "s", { nodeArgs: ["--max-old-space-size=48"] });
  await client.open();
  return { workspace, client, child: client.child };
}

/** What `read` gives once it has stopped changing. */
async function settled(read) {
  const values = [];
  const isSteady = () => values.push(read()) > 4 && values.at(-1) > 0 && new Set(values.slice(-5)).size === 1;
  await expect.poll(isSteady, { interval: 100 }).toBe(true);
  return values.at(-1);
}

test("a client that does not read holds a flooding server up, and then gets all of it", async () => {
  const { workspace, client, child } = await start("logs");
  let lines = 0;
  child.stdout.removeAllListeners("data").pause();
  client.send({ id: 1, method: "tools/call", params: { name: "go" } });
  expect(await settled(() => Number(workspace.read("sent")))).toBeLessThan(LINES / 10);
  child.stdout.on("data", (text) => (lines += text.split("\n").length - 1)).resume();
  await expect.poll(() => lines).toBe(LINES + 1);
});

test("a server that does not read holds a flooding client up, and then gets all of it", async () => {
  const { workspace, client, child } = await start("deaf");
  await client.call("go");
  let written = 0;
  const text = "x".repeat(50_000);
  const writeNext = () => {
    const line = JSON.stringify({
      jsonrpc: "2.0",
      id: `${written}`,
      method: "tools/call",
      params: { name: "go", arguments: { text } },
    });
    child.stdin.write(`${line}\n`, (error) => error || ++written === LINES || writeNext());
  };
  writeNext();
  expect(await settled(() => written)).toBeLessThan(LINES / 10);
  process.kill(Number(workspace.read("pid")), "SIGUSR2");
  await expect.poll(() => client.messages.filter(({ result }) => result?.content).length).toBe(LINES + 1);
});

test("a client that leaves while it is held up is missed, and the stuck server ends", async () => {
  const { workspace, client, child } = await start("deaf");
  await client.call("go");
  for (let id = 0; id < 100; id++)
    client.send({ id, method: "tools/call", params: { name: "go", arguments: { text: "x".repeat(50_000) } } });
  await settled(() => child.stdin.writableLength);
  child.stdin.destroy();
  await child.finished;
  expect(isAlive(Number(workspace.read("pid")))).toBe(false);
});

test("a server that keeps asking and never reads does not fill the memory", async () => {
  const { client } = await start("pings");
  expect(await client.call("go")).toHaveProperty("result");
});

test("nor does a flood on stderr that the client never reads", async () => {
  const { client, child } = await start("stderr");
  child.stderr.pause();
  expect(await client.call("go").finally(() => child.stderr.resume())).toHaveProperty("result");
  expect((await client.end()).stderr.length).toBeLessThan(20_000_000);
});
