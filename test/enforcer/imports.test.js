import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { rawRun } from "../support/clients.js";
import { guarded, SERVED } from "../support/guarded.js";
import { tool } from "../support/workspace.js";

const YAML = "dist/chunks/yaml.js";

// A hook sees what is imported, and the cache what is required.
const HOOKS = `
import { appendFileSync } from "node:fs";
export function load(url, context, next) {
  appendFileSync("loaded.txt", url + "\\n");
  return next(url, context);
}`;
const SPY = `
import { appendFileSync } from "node:fs";
import { createRequire, register } from "node:module";
register("./hooks.mjs", import.meta.url);
process.on("exit", () => appendFileSync("loaded.txt", Object.keys(createRequire(import.meta.url).cache).join("\\n")));`;

test("run validates a call without yargs, yaml, jest-diff or an SDK", async () => {
  const workspace = await guarded({ tools: [tool("read")] }, { rules: [{ deny: "write_*" }] });
  workspace.write("hooks.mjs", HOOKS);
  workspace.write("spy.mjs", SPY);
  const nodeArgs = ["--import", pathToFileURL(workspace.path("spy.mjs")).href];
  const client = rawRun(workspace, "s", { nodeArgs });
  await client.open();
  expect(await client.call("read")).toMatchObject(SERVED);
  await client.end();
  const loaded = workspace.read("loaded.txt").replaceAll("\\", "/");
  const packages = new Set(loaded.match(/(?<=node_modules\/)[^/]+/g));
  expect(loaded).toContain("dist/cli/main.js");
  expect(packages).toContain("ajv");
  expect(["yargs", "jest-diff", "@modelcontextprotocol"].filter((name) => packages.has(name))).toEqual([]);
  expect(loaded).not.toContain(YAML);

  await workspace.must(["verify"], { nodeArgs });
  expect(workspace.read("loaded.txt")).toContain(YAML);
});
