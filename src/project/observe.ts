import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import type { Environment } from "../base/variables.js";
import { type ServerConfig, serverNamed } from "../config/config.js";
import { targetOf } from "../config/settings.js";
import { probe } from "../probe/probe.js";
import type { Observed, Snapshot } from "../store/snapshot.js";
import { type Project, requireServers } from "./project.js";

export interface Observer {
  env: Environment;
  warn(text: string): void;
  /** Called at the start and after each server, with those that are not done. */
  progress?: ((remaining: readonly string[], total: number) => void) | undefined;
}

/** The named servers in order of name, or all if none is named. */
export function selectServers(project: Project, names: readonly string[]): ServerConfig[] {
  requireServers(project);
  const named = new Set(names.map((name) => serverNamed(project.config, name)));
  return project.config.servers.filter((server) => named.size === 0 || named.has(server));
}

/** Nothing starts a quarantined server, and a manual one only when it is named. */
export function isProbed({ name, settings, checks }: ServerConfig, names: readonly string[]): boolean {
  return settings.quarantined === undefined && (checks.probe === "auto" || names.includes(name));
}

/** Probes `servers`, several at once. The failure of one is its outcome, and spoils no other. */
export async function observe(
  project: Project,
  servers: readonly ServerConfig[],
  observer: Observer,
): Promise<Snapshot> {
  const remaining = new Set(servers.map(({ name }) => name));
  const tell = (): void => observer.progress?.([...remaining], servers.length);
  const look = async ({ name, settings, checks }: ServerConfig): Promise<[string, Observed]> => {
    const outcome = await probe(settings, checks.clients, {
      server: name,
      folder: project.lockFolder,
      protect: [project.config.file, project.config.lockFile, project.config.baselinesFolder],
      env: observer.env,
      warn: (text) => observer.warn(`${name}: ${text}`),
    });
    remaining.delete(name);
    tell();
    return [name, { probed: targetOf(settings), partial: false, outcome }];
  };
  tell();
  return new Map(await pLimit(Math.max(8, 2 * availableParallelism())).map(servers, look));
}
