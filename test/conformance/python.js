// Has a client on the Python SDK tour a server on it, directly and through each of our endpoints, and exits 1 if it
// sees a difference. Without PYTHON, micromamba installs the SDK from conda-forge: npm run conformance:python [-- PYTHON]
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { listening } from "../../bench/support/gateway.js";
import { cleanUp, CLI, fromRoot, Project } from "../../bench/support/project.js";

const [SERVER, CLIENT] = ["server.py", "client.py"].map((name) => fromRoot(`test/conformance/${name}`));
/** We refuse these before the server does. */
const REFUSALS = { "bad arguments": "error -32602" };
const NOT_RELAYED_BY_UNIFIED = ["instructions", "notifications", "requests to the client", "templates", "a resource"];

function installPython() {
  const prefix = join(new Project({}).dir, "env");
  const flags = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix", prefix];
  execFileSync("micromamba", ["create", ...flags, "mcp=1.28.1"], { stdio: "inherit" });
  return join(prefix, "bin/python");
}

process.on("exit", cleanUp);
const python = process.argv[2] ?? installPython();
const project = await new Project({ orders: { command: python, args: [SERVER] } }).pinned();
const { url } = await listening(project, (port) => [CLI, "serve", "--port", port]);
const tour = (...args) => JSON.parse(execFileSync(python, [CLIENT, ...args], { cwd: project.dir, timeout: 120_000 }));

const expected = { ...tour("", python, SERVER), ...REFUSALS };
const WAYS = {
  run: ["", process.execPath, CLI, "run", "orders"],
  "/mcp/<server>": ["", `${url}/orders`],
  "/mcp": ["orders__", url],
  "serve --stdio": ["orders__", process.execPath, CLI, "serve", "--stdio"],
};
let differences = 0;
for (const [way, [prefix, ...target]] of Object.entries(WAYS)) {
  const seen = tour(prefix, ...target);
  const steps = Object.keys(expected).filter((step) => !prefix || !NOT_RELAYED_BY_UNIFIED.includes(step));
  const differing = steps.filter((step) => !isDeepStrictEqual(seen[step], expected[step]));
  console.log(`${way}: ${steps.length - differing.length} of ${steps.length} steps went as expected.`);
  for (const step of differing) console.log(step, { expected: expected[step], seen: seen[step] });
  differences += differing.length;
}
process.exit(differences === 0 ? 0 : 1);
