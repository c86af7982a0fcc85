import { truncateSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { listen } from "../support/http-servers.js";
import { namesIn, probeServer, statusesIn, UNSTARTED } from "../support/projects.js";
import { ROOT, Workspace } from "../support/workspace.js";

const MIB = 2 ** 20;
const UNDER_MEMORY_CAP = { nodeArgs: ["--max-old-space-size=256"] };
const LIMITS = [
  ["messageBytes", 32 * MIB, "32 MiB for one message"],
  ["depth", 128, "128 levels of JSON nesting"],
  ["definitions", 10_000, "10,000 definitions for one server"],
  ["pages", 1000, "1,000 pages for one server"],
  ["definitionBytes", MIB, "1 MiB for one definition"],
];

function projectOf(sizes) {
  const workspace = new Workspace();
  const server = (dimension, amount) => ({
    command: process.execPath,
    args: [join(ROOT, "test/support/oversized-server.js"), dimension, String(amount)],
    arguments: "unchecked",
    // So a refusal that comes at all has come without waiting for the timeout.
    timeout: "1h",
  });
  workspace.configure(Object.fromEntries(sizes.map(([dimension, amount]) => [dimension, server(dimension, amount)])));
  return workspace;
}

test("just past each limit, and far past it, a server is refused by the limit's name", async () => {
  const sizes = [
    ...LIMITS.map(([dimension, amount, words]) => [dimension, amount + 1, words]),
    ["flood", Infinity, "32 MiB for one message"],
    ["mebibytes", Infinity, "128 MiB for all definitions of one server"],
    ["indented", 400_000, "128 MiB for all definitions of one server"],
  ];
  const { stdout } = await projectOf(sizes).cli(["check", "--format", "json", "--save", "seen.json"], UNDER_MEMORY_CAP);
  expect(Object.fromEntries(JSON.parse(stdout).servers.map(({ name, error }) => [name, error]))).toEqual(
    Object.fromEntries(
      sizes.map(([name, , words]) => [name, { code: "limit", message: `past the limit of ${words}` }]),
    ),
  );
});

test("at each limit, a server is pinned and verified", async () => {
  const workspace = projectOf(LIMITS);
  await workspace.must(["update"], UNDER_MEMORY_CAP);
  const { code, stdout } = await workspace.cli(["check", "--format", "json"], UNDER_MEMORY_CAP);
  expect([code, Object.values(statusesIn(JSON.parse(stdout)))]).toEqual([0, LIMITS.map(() => "verified")]);
});

test.each([
  ["application/json", (message) => message],
  ["text/event-stream", (message) => `data: ${message}\n\n`],
])("a remote server's %s answer may be 32 MiB, and no byte more", async (type, frame) => {
  const { origin } = await listen(async (request, response) => {
    const { id, method } = request.method === "POST" ? await json(request) : {};
    if (id === undefined) return response.writeHead(202).end();
    const message = (fields) => JSON.stringify({ jsonrpc: "2.0", id, ...fields });
    const listing = (padding) => message({ result: { tools: [{ name: "a" }], padding } });
    const answers = {
      initialize: () => message({ result: { protocolVersion: "2025-11-25", capabilities: { tools: {} } } }),
      "tools/list": () => listing("x".repeat(Number(request.url.slice(1)) - listing("").length)),
    };
    const answer = answers[method]?.() ?? message({ error: { code: -32601, message: "Method not found" } });
    response.writeHead(200, { "content-type": type }).end(frame(answer));
  });
  const probeOf = (bytes) => probeServer(new Workspace(), { url: `${origin}/${bytes}` });
  expect(namesIn(await probeOf(32 * MIB))).toEqual(["a"]);
  expect(await probeOf(32 * MIB + 1)).toMatchObject({ code: "limit", message: expect.stringContaining("32 MiB") });
});

test.each([
  ["256 MiB for one file", (path) => truncateSync(path, 256 * MIB + 1), ""],
  ["128 levels", () => {}, "[".repeat(1_000_000)],
])("a snapshot past the limit of %s is refused", async (words, grow, text) => {
  const workspace = new Workspace({ "snapshot.json": text });
  workspace.configure({ it: UNSTARTED });
  grow(workspace.path("snapshot.json"));
  const result = await workspace.cli(["update", "--from", "snapshot.json"], UNDER_MEMORY_CAP);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(`past the limit of ${words}`) });
});
