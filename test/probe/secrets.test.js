import { readdirSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { listen } from "../support/http-servers.js";
import { probeServer } from "../support/projects.js";
import { Workspace, tool } from "../support/workspace.js";

const SECRET = 'hunter2 "long"/secret';
const ECHO = "console.error(process.argv[1], process.env.KEY, JSON.stringify(process.env.KEY)); process.exit(1)";

test("a secret that servers repeat is in no output and no file", async () => {
  const [workspace, scripts] = [new Workspace(), new Workspace()];
  const remote = await listen(async (request, response) => {
    const { id } = JSON.parse(await text(request));
    const message = `Refused ${request.url} with ${request.headers.authorization}`;
    response.end(JSON.stringify({ jsonrpc: "2.0", id, error: { code: -32000, message } }));
  });
  const script = { tools: [tool("a", { description: `Uses ${SECRET}.` })], on: { initialize: { send: [SECRET] } } };
  workspace.configure({
    defines: { ...scripts.script("defines", script), cwd: scripts.dir, env: { KEY: "${TOKEN}" } },
    dies: { command: process.execPath, args: ["-e", ECHO, "${TOKEN}"], env: { KEY: "${TOKEN}" } },
    header: { url: remote.url, headers: { Authorization: "Bearer ${TOKEN}" } },
    query: { url: `${remote.url}?key=\${TOKEN}` },
  });
  const env = { TOKEN: SECRET };
  const updated = await workspace.cli(["update"], { env });
  const checked = await workspace.cli(["check", "--format", "json", "--save", "snapshot.json"], { env });

  const files = readdirSync(workspace.dir, { recursive: true }).filter((path) => path.endsWith(".json"));
  expect(JSON.stringify([updated, checked, files.map(workspace.read)])).not.toContain("hunter2");
  expect(workspace.json("baselines/defines/tools/a.json").description).toBe("Uses ${TOKEN}.");
  const [defines, ...failed] = JSON.parse(checked.stdout).servers;
  expect(defines.status).toBe("verified");
  expect(failed.map(({ error }) => error.message)).toEqual(Array(3).fill(expect.stringContaining("${TOKEN}")));
});

test("a server gets its own env and what launchers need, and no other variable", async () => {
  const workspace = new Workspace();
  const dump = "fs.writeFileSync('env.json', JSON.stringify(process.env))";
  const env = { GITHUB_TOKEN: "ours", HTTPS_PROXY: "proxy", GIVEN: "given" };
  const written = { A: "${GIVEN}", B: "${ABSENT:-fallback}", C: "$${GIVEN}" };
  await probeServer(workspace, { command: process.execPath, args: ["-e", dump], env: written }, { env });
  expect(workspace.json("env.json")).toMatchObject({ A: "given", B: "fallback", C: "${GIVEN}", HTTPS_PROXY: "proxy" });
  expect(Object.keys(workspace.json("env.json")).filter((name) => /^(GITHUB_TOKEN|GIVEN)$/.test(name))).toEqual([]);
});
