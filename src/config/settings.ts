import { isSame } from "../base/canonical.js";
import { type Json, type JsonObject, pickBy } from "../base/json.js";
import { toMilliseconds } from "../base/time.js";
import type { ArgumentMode } from "../policy/arguments.js";
import type { Rule } from "../policy/rules.js";
import type { Launch } from "../protocol/launch.js";
import { FEATURES } from "../protocol/passthrough.js";
import type { Mask, Selection } from "../surface/observed.js";

/** What the runtime needs to know of a server. Its lock entry stores this. */
export interface Settings extends Launch, Selection {
  masks: Mask[];
  rules: Rule[];
  quarantined?: string | undefined;
  posture: "strict" | "discovery";
  onDrift: "block-server" | "block-tool" | "serve-approved";
  mode: "enforce" | "audit";
  arguments: ArgumentMode;
  errors: "protocol" | "tool-result";
  recheck: string;
  timeout: string;
  passthrough: readonly string[];
}

/** What only CI needs to know of a server. It stays out of the lock, so that editing it lifts no hold. */
export interface Checks {
  clients: ProbeClient[];
  probe: "auto" | "manual";
  partial: boolean;
  rejected: { digest: string; reason?: string }[];
  tests: PolicyTest[];
}

export interface ProbeClient {
  name: string;
  version?: string;
  capabilities?: JsonObject;
}

export interface PolicyTest {
  call: string;
  with?: JsonObject;
  expect: "allow" | "deny" | "audit" | "invalid";
}

export type Role = "agent" | "viewer" | "developer";

export interface GatewaySettings {
  tokens?: { name: string; role: Role; secret: string }[];
}

/** The command or URL that a baseline was taken from. */
export interface Target {
  command?: string | undefined;
  args?: string[] | undefined;
  url?: string | undefined;
}

/** Locks leave these out, so they can never change. */
export const DEFAULT_SETTINGS: Settings = {
  args: [],
  env: {},
  cwd: ".",
  transport: "http",
  headers: {},
  exclude: [],
  masks: [],
  rules: [],
  posture: "strict",
  onDrift: "block-server",
  mode: "enforce",
  arguments: "closed",
  errors: "protocol",
  recheck: "60s",
  timeout: "60s",
  passthrough: FEATURES,
};

export const DEFAULT_CHECKS: Checks = {
  clients: [{ name: "mcp-baseline" }],
  probe: "auto",
  partial: false,
  rejected: [],
  tests: [],
};

export function withoutDefaults(settings: Settings): JsonObject {
  const defaults = DEFAULT_SETTINGS as unknown as JsonObject;
  return pickBy(
    settings as unknown as JsonObject,
    (key, value) => value !== undefined && !isSame(meaningOf(key, value), meaningOf(key, defaults[key])),
  );
}

export function targetOf({ command, args, url }: Settings): Target {
  return url === undefined ? { command, args } : { url };
}

function meaningOf(key: string, value: Json | undefined): unknown {
  if (key === "recheck" || key === "timeout") return toMilliseconds(value as string);
  return key === "passthrough" ? [...new Set(value as string[])].toSorted() : value;
}
