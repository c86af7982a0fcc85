// Remote servers that break the protocol in ways that clients put up with.
import { expect, test } from "vitest";
import { rawRun } from "../support/clients.js";
import { pinnedLive, refusedAs, SERVED } from "../support/guarded.js";
import { answerJson, quirkyServer } from "../support/quirky-server.js";
import { tool } from "../support/workspace.js";

async function opened(quirks) {
  const server = await quirkyServer(quirks);
  const client = rawRun(await pinnedLive({ url: server.url }), "s");
  await client.open();
  return { server, client };
}

test("however a restarted server turns the old session away, a new one is opened and verified", async () => {
  const { server, client } = await opened();
  const plain = (status) => (exchange) => exchange.response.writeHead(status).end("No such session");
  const refusals = [plain(400), plain(403), plain(410), ({ error }) => error(400, -32000, { id: null })];
  for (const stranger of refusals) {
    Object.assign(server, { stranger }).sessions.clear();
    expect(await client.call("add")).toMatchObject(SERVED);
  }
  // These do not say that the call was not carried out, so it is not sent again.
  for (const stranger of [plain(500), ({ error }) => error(400, -32000)]) {
    Object.assign(server, { stranger }).sessions.clear();
    expect(await client.call("add")).toHaveProperty("error");
    expect(await client.call("add")).toMatchObject(SERVED);
  }
  Object.assign(server, { stranger: plain(400), tools: [tool("add", { description: "New." })] }).sessions.clear();
  expect(await client.call("add")).toMatchObject(refusedAs("changed"));
});

test("a call's error reaches the client whatever its HTTP status, and the call is sent once", async () => {
  const { server, client } = await opened();
  const statuses = [400, 422, 500, 503];
  for (const status of statuses) {
    server.on["tools/call"] = ({ error }) => error(status, -32050);
    expect((await client.call("add")).error).toEqual({ code: -32050, message: "Said the server" });
  }
  expect(server.methods.filter((method) => method === "tools/call")).toHaveLength(statuses.length);
});

test("streams that a server leaves open do not pile up", async () => {
  const open = new Set();
  const write = ({ response }, body, status) => {
    if (status !== 200) return answerJson(response, status, body);
    open.add(response.on("close", () => open.delete(response)));
    response.writeHead(200, { "content-type": "text/event-stream" }).write(`data: ${JSON.stringify(body)}\n\n`);
  };
  const { client } = await opened({ write });
  for (let calls = 0; calls < 100; calls++) expect(await client.call("add")).toMatchObject(SERVED);
  await expect.poll(() => open.size).toBeLessThan(20);
});

test("a result past the size limit fails its own call", async () => {
  const { server, client } = await opened();
  server.on["tools/call"] = ({ result }) => result({ content: [{ type: "text", text: "x".repeat(2 ** 25) }] });
  expect((await client.call("add")).error.message).toContain("32 MiB");
  delete server.on["tools/call"];
  expect(await client.call("add")).toMatchObject(SERVED);
});
