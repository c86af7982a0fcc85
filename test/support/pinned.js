// A project whose server `s` comes from a registry on loopback.
import { afterAll, beforeAll } from "vitest";
import { rawRun } from "./clients.js";
import { npmLibrary, npmServer } from "./registries.js";

/** One registry for a file or a group of tests. Its members appear once it has started. */
export function sharedRegistry(start) {
  const registry = {};
  beforeAll(async () => void Object.assign(registry, await start()));
  afterAll(() => registry.stop?.());
  return registry;
}

let published = 0;

/** Publishes a server and its one dependency under new names, and configures `workspace` to run it. */
export function notesIn(workspace, registry, { server, library, exact = true } = {}) {
  const [notes, word] = ["notes", "word"].map((name) => `${name}${published}`);
  published++;
  workspace.env.npm_config_registry = registry.url;
  const release = (version, fields) =>
    registry.publish(
      notes,
      version,
      npmServer(`require("${word}")`, { dependencies: { [word]: "^1.0.0" }, ...server, ...fields }),
    );
  const releaseWord = (version, fields) => registry.publish(word, version, npmLibrary(version, fields));
  const first = { word: releaseWord("1.0.0", library), notes: release("1.0.0") };
  const configure = (settings, rest) =>
    workspace.configure(
      { s: { command: "npx", args: ["-y", exact ? `${notes}@1.0.0` : notes], code: "pinned", ...settings } },
      rest,
    );
  configure();
  return { notes, word, first, release, releaseWord, configure };
}

/** What the tool `which` answers behind `run`, or the error's code. */
export async function whichRuns(workspace, options) {
  const client = rawRun(workspace, "s", options);
  await client.open();
  const { result, error } = await client.call("which");
  await client.end();
  return result?.content[0].text ?? error.code;
}

export async function checked(workspace, flags = [], options) {
  const { code, stdout, stderr } = await workspace.cli(["check", "--format=json", ...flags], options);
  if (stdout === "") throw new Error(stderr);
  const report = JSON.parse(stdout);
  return { ...report.servers[0], exit: code, report, stderr };
}

export const idsOf = ({ changes }) => changes.map(({ id }) => id);

/** The environment of another machine, whose store is empty. */
export const elsewhere = (workspace, name = "other") => ({
  env: { MCP_BASELINE_HOME: workspace.path(".home", name), npm_config_cache: workspace.path(".home", `${name}-npm`) },
});
