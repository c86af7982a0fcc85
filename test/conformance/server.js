// Runs the server scenarios of the protocol's conformance suite against the suite's own server, directly and through
// /mcp/<server>, and exits 1 if the results differ in a way that docs/conformance.md does not list:
// npm run conformance:legacy, or conformance:modern [-- REPOSITORY]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { listening } from "../../bench/support/gateway.js";
import { cleanUp, CLI, fromRoot, Project } from "../../bench/support/project.js";

const [revision, repository = "https://github.com/modelcontextprotocol/conformance.git"] = process.argv.slice(2);
const COMMIT = "c321dd32035556e6769d3724a8ee97d87c3faaac";
const MANUAL = readFileSync(fromRoot("docs/conformance.md"), "utf8");

/** The suite's package does not have its server, so that comes from a temporary clone. */
function installServer(clone) {
  for (const args of [["init"], ["fetch", "--depth=1", repository, COMMIT], ["checkout", COMMIT]])
    execFileSync("git", ["-C", clone, args[0], "--quiet", ...args.slice(1)], { stdio: "inherit" });
  const folder = join(clone, "examples/servers/typescript");
  execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"], { cwd: folder });
  const program = join(folder, "everything-server.ts");
  // As it comes, it listens on every interface.
  writeFileSync(program, readFileSync(program, "utf8").replace("listen(PORT,", "listen(process.argv[2], '127.0.0.1',"));
  return (port) => ["--import", join(folder, "node_modules/tsx/dist/loader.mjs"), program, port];
}

/** The status and the message of each check, by its scenario and its id. */
async function resultsOf(url) {
  const { dir } = new Project({});
  const args = ["server", "--url", url, "--requirements", revision, "--output-dir", join(dir, "results")];
  await once(spawn("conformance", args, { stdio: "ignore" }), "close");
  const results = new Map();
  for (const folder of readdirSync(join(dir, "results"))) {
    const scenario = folder.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, "");
    for (const check of JSON.parse(readFileSync(join(dir, "results", folder, "checks.json"), "utf8"))) {
      const key = `${scenario} ${check.id}`;
      if (check.status !== "INFO" && (results.get(key)?.status ?? "SUCCESS") === "SUCCESS") results.set(key, check);
    }
  }
  return results;
}

process.on("exit", cleanUp);
const host = new Project({});
const server = await listening(host, installServer(host.dir));
const project = await new Project({ suite: { url: server.url } }).pinned();
const gateway = await listening(project, (port) => [CLI, "serve", "--port", port]);

const [direct, guarded] = [await resultsOf(server.url), await resultsOf(`${gateway.url}/suite`)];
const passes = (check) => check?.status === "SUCCESS";
let unlisted = 0;
for (const key of new Set([...direct.keys(), ...guarded.keys()])) {
  const [before, after] = [direct.get(key), guarded.get(key)];
  if (before?.status === after?.status) continue;
  const isListed = MANUAL.includes(`\`${key.split(" ")[1]}\``);
  if (!isListed) unlisted++;
  console.log(
    `${isListed ? "listed  " : "UNLISTED"} ${key}: ${before?.status} directly, ${after?.status} through the gateway`,
  );
  if (after?.errorMessage) console.log(`         ${after.errorMessage.slice(0, 300)}`);
}
for (const [way, results] of Object.entries({ directly: direct, "through the gateway": guarded }))
  console.log(`${[...results.values()].filter(passes).length} of ${results.size} checks of ${revision} pass ${way}.`);
process.exit(unlisted === 0 && direct.size > 0 ? 0 : 1);
