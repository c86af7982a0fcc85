// Projects and probes in the test's own process, where the command line is not what is tested.
import { parseConfig, serverNamed } from "../../dist/config/config.js";
import { targetOf } from "../../dist/config/settings.js";
import { probe } from "../../dist/probe/probe.js";
import { checkProject } from "../../dist/project/check.js";
import { openProject } from "../../dist/project/project.js";
import { updateProject } from "../../dist/project/update.js";
import { Surface } from "../../dist/surface/surface.js";

/** Launch settings for a server that is never started. */
export const UNSTARTED = { command: "never-started" };

export const open = (sandbox) => openProject(sandbox.path("mcp-baseline.yaml"));

/** A snapshot in which each server showed the given `{ tools, prompts, … }`. */
export function snapshotOf(sandbox, surfaces, { partial = false } = {}) {
  const { config } = open(sandbox);
  return new Map(
    Object.entries(surfaces).map(([name, stored]) => [
      name,
      {
        probed: targetOf(serverNamed(config, name).settings),
        partial,
        outcome: { surface: Surface.fromStored(stored), duplicates: [] },
      },
    ]),
  );
}

export const pin = (sandbox, surfaces, { partial, ...options } = {}) =>
  updateProject(open(sandbox), snapshotOf(sandbox, surfaces, { partial }), options);

export const check = (sandbox, options) => checkProject(open(sandbox), { env: sandbox.env, warn() {}, ...options });

/** Probes one server, given as in a config. The result is a failure, or has `surface`. */
export function probeServer(sandbox, written, { env, warn = () => {} } = {}) {
  const text = JSON.stringify({ version: 1, servers: { only: written } });
  const [{ settings, checks }] = parseConfig(text, sandbox.path("mcp-baseline.yaml")).servers;
  return probe(settings, checks.clients, { folder: sandbox.dir, env: { ...sandbox.env, ...env }, warn });
}

/** The names of what was observed. A failure is thrown, so that a test shows its message. */
export function namesIn(outcome, kind = "tool") {
  if (outcome instanceof Error) throw outcome;
  return outcome.surface.ofKind(kind).map(({ name }) => name);
}

export const statusesIn = ({ servers }) => Object.fromEntries(servers.map(({ name, status }) => [name, status]));
