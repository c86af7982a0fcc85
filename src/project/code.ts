// What the config and the baselines say of a server's code.
import { isSame } from "../base/canonical.js";
import { attempt, Failure } from "../base/failure.js";
import { forbiddenIn, forbiddenOn } from "../code/forbid.js";
import type { ServerConfig } from "../config/config.js";
import { launcherCallOf } from "../config/launchers.js";
import { type Settings, type Target, targetOf } from "../config/settings.js";
import { readEntry } from "../store/lock.js";
import { PinnedCode } from "../surface/pinned-code.js";
import { baselineOf, type Project, storedLock } from "./project.js";

/** The code that was last approved for the server, and for which command line. The lock stands in for a broken baseline. */
export function lastCodeOf(project: Project, server: ServerConfig): { code: PinnedCode; probed: Target } | undefined {
  if (server.settings.code === undefined) return undefined;
  const baseline = attempt(() => baselineOf(project, server));
  if (!(baseline instanceof Failure)) return baseline?.code && { code: baseline.code, probed: baseline.probed };
  const entry = attempt(() => readEntry(storedLock(project), server.name));
  if (!entry || entry instanceof Failure || !(entry.settings.code instanceof PinnedCode)) return undefined;
  return { code: entry.settings.code, probed: targetOf(entry.settings) };
}

/** The code that is approved for the command line as the config has it now. */
export function pinnedCodeOf(project: Project, server: ServerConfig): PinnedCode | undefined {
  const last = lastCodeOf(project, server);
  if (!last || !isSame(last.probed, targetOf(server.settings))) return undefined;
  // From another folder, the same words name other files.
  const { files, cwd = "." } = last.code.stored;
  return files && cwd !== server.settings.cwd ? undefined : last.code;
}

/** The settings that the lock stores and the probe starts: with the pinned code, and with a ban that applies to it. */
export function settingsWithCode(
  project: Project,
  server: ServerConfig,
  code = pinnedCodeOf(project, server),
): Settings {
  const { settings } = server;
  const { forbid } = project.config;
  const call = settings.code === undefined && forbid.length > 0 ? launcherCallOf(settings) : undefined;
  const forbidden = code ? forbiddenIn(code, forbid) : call && forbiddenOn(call, forbid);
  return { ...settings, ...(code && { code }), ...(forbidden && { forbidden }) };
}
