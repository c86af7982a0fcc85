import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, test } from "vitest";
import { cliTransport, newClient } from "../support/clients.js";
import { pinnedLive } from "../support/guarded.js";
import { ROOT } from "../support/workspace.js";

const FILES = {
  command: process.execPath,
  args: [join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"), "."],
  rules: [{ deny: "write_file", unless: { path: { within: ["docs"] } } }],
};

test.each([
  [".", [true, false]],
  ["sub", [false, false]],
])("with %s as the client's root, a relative path is written only where the rule means", async (root, written) => {
  const workspace = await pinnedLive(FILES);
  const folders = ["docs", "sub/docs"].map((folder) => join(workspace.dir, folder));
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  const client = newClient("v1", { capabilities: { roots: {} } });
  client.setRequestHandler(ListRootsRequestSchema, () => ({
    roots: [{ uri: pathToFileURL(join(workspace.dir, root)).href }],
  }));
  const transport = cliTransport("v1", workspace, ["run", "s"]);
  await client.connect(transport);
  await expect.poll(() => transport.log).toContain("Updated allowed directories");

  const { isError = false } = await client.call("write_file", { path: "docs/x.md", content: "x" });
  expect(folders.map((folder) => existsSync(join(folder, "x.md")))).toEqual(written);
  expect(isError).toBe(!written[0]);
});
