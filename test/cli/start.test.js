import { expect, test } from "vitest";
import { rawRun } from "../support/clients.js";
import { tool, Workspace } from "../support/workspace.js";

const REPORT = `process.on("exit", () => require("fs").writeFileSync("loaded.json",
  JSON.stringify([...process.moduleLoadList, ...Object.keys(require.cache)])));`;

test("run lists a plain server on stdio without loading what only other features need", async () => {
  const workspace = new Workspace({ "report.cjs": REPORT });
  workspace.configure({ s: workspace.script("s", { tools: [tool("echo")] }) });
  await workspace.must(["update"]);
  const client = rawRun(workspace, "s", { nodeArgs: ["--require", "./report.cjs"] });
  await client.open();
  expect((await client.request("tools/list")).result.tools).toHaveLength(1);
  await client.end();
  const loaded = workspace.json("loaded.json");
  expect(loaded).toContain("NativeModule child_process");
  expect(loaded.filter((name) => /^NativeModule (tls|http|worker_threads)$|ajv.dist.core/.test(name))).toEqual([]);
});
