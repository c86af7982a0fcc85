// Installs are offline: installing this project has filled npm's cache, and each consumer's lock is cut from ours.
import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { referenceServer, ROOT, Sandbox } from "../support/sandbox.js";

const inRoot = (command, ...args) => execFileSync(command, args, { cwd: ROOT, encoding: "utf8" }).trim();
const inBox = (box, command, ...args) => promisify(execFile)(command, args, { cwd: box.dir, env: box.env });

const PROGRAM = `
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { enforce, loadLock } from "mcp-baseline/runtime";

const lock = await loadLock("mcp-lock.json");
const transport = new StdioClientTransport({ command: process.execPath, args: process.argv.slice(2) });
// @ts-expect-error A server is named by text. If the types were missing, this would be no error.
export const mistake = () => enforce(transport, { lock, server: 1 });

const client = new Client({ name: "consumer", version: "1.0.0" });
await client.connect(enforce(transport, { lock, server: "memory" }));
console.log((await client.listTools()).tools.map(({ name }) => name).join());
await client.close();
`;

function offlineSandbox(files) {
  const box = new Sandbox(files);
  for (const key of ["cache", "registry"]) box.env[`npm_config_${key}`] = inRoot("npm", "config", "get", key);
  const flags = { offline: "true", audit: "false", fund: "false", update_notifier: "false" };
  for (const [key, value] of Object.entries(flags)) box.env[`npm_config_${key}`] = value;
  return box;
}

/** A repository with our files and nothing built. Packing the checkout itself would rebuild it under the other tests. */
function cleanClone() {
  const clone = offlineSandbox();
  const files = inRoot("git", "ls-files", "--cached", "--others", "--exclude-standard", "-z").split("\0");
  for (const file of files.filter((name) => name && existsSync(join(ROOT, name))))
    cpSync(join(ROOT, file), clone.path(file));
  clone.git("init");
  clone.git("add", "--all");
  clone.git("commit", "--message", "Copy");
  return clone;
}

const SOURCES = {
  async "npm pack"(clone) {
    symlinkSync(join(ROOT, "node_modules"), clone.path("node_modules"));
    await inBox(clone, "npm", "pack");
    return `file:${clone.path(readdirSync(clone.dir).find((name) => name.endsWith(".tgz")))}`;
  },
  "a git URL": async (clone) => `git+${pathToFileURL(clone.dir).href}#${clone.git("rev-parse", "HEAD")}`,
};

async function install(sourceOf) {
  const clone = cleanClone();
  const resolved = await sourceOf(clone);
  const { "": ours, ...all } = clone.json("package-lock.json").packages;
  const manifest = { type: "module", dependencies: { "mcp-baseline": resolved } };
  const packages = {
    "": manifest,
    "node_modules/mcp-baseline": { version: ours.version, resolved, dependencies: ours.dependencies, bin: ours.bin },
    ...Object.fromEntries(Object.entries(all).filter(([, { dev }]) => !dev)),
  };
  const box = offlineSandbox({ "package.json": manifest, "package-lock.json": { lockfileVersion: 3, packages } });
  await inBox(box, "npm", "ci");
  box.env.PATH = box.path("node_modules/.bin") + delimiter + box.env.PATH;
  return box;
}

test.each(Object.keys(SOURCES))("installed from %s, it protects a client", { timeout: 600_000 }, async (source) => {
  const box = await install(SOURCES[source]);
  const shipped = readdirSync(box.path("node_modules/mcp-baseline")).filter((name) => name !== "README.md");
  expect(shipped.toSorted()).toEqual(["LICENSE", "dist", "docs", "examples", "package.json", "schema"]);
  expect((await inBox(box, "mcp-baseline", "demo")).stdout).toContain("-32004");

  box.write(".mcp.json", { mcpServers: { memory: { command: "node", args: [referenceServer("memory")] } } });
  for (const command of ["init", "update", "wrap", "check"]) await inBox(box, "mcp-baseline", command);
  expect(box.read("mcp-baseline.yaml")).toContain("$schema=./node_modules/mcp-baseline/schema/config.json");

  const client = new Client({ name: "consumer", version: "1.0.0" });
  onTestFinished(() => client.close());
  const entry = box.json(".mcp.json").mcpServers.memory;
  await client.connect(
    new StdioClientTransport({ ...entry, cwd: box.path("baselines"), env: box.env, stderr: "ignore" }),
  );
  expect((await client.callTool({ name: "search_nodes", arguments: { query: "a" } })).isError).toBeFalsy();
  await expect(client.callTool({ name: "search_nodes", arguments: { query: "a", more: 1 } })).rejects.toThrow("-32602");

  box.write("consumer.ts", PROGRAM);
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    types: ["node"],
    typeRoots: [join(ROOT, "node_modules/@types")],
  };
  box.write("tsconfig.json", { compilerOptions, files: ["consumer.ts"] });
  const compiled = await inBox(box, join(ROOT, "node_modules/.bin/tsc")).catch((error) => error);
  expect(compiled.stdout).toBe("");
  expect((await inBox(box, "node", "consumer.js", referenceServer("memory"))).stdout).toContain("search_nodes");
});
