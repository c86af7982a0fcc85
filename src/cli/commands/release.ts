import { resolve } from "node:path";
import { attempt, Failure } from "../../base/failure.js";
import { own, toObject } from "../../base/json.js";
import { ServerRecords } from "../../enforcer/approval/records.js";
import { fromRoot, storedLock } from "../../project/project.js";
import { setQuarantine } from "../../project/quarantine.js";
import { type Lock, readEntry } from "../../store/lock.js";
import { EXIT, type ExitCode } from "../exit.js";
import { note, print } from "../output.js";
import { openProjectOf } from "../project-flags.js";
import { openRuntime, requireServer, type RuntimeFlags } from "../runtime-flags.js";
import type { Args } from "../specs.js";

export async function main(args: Args<"release">): Promise<ExitCode> {
  const { server } = args;
  const { flags, wasQuarantined } = args.local ? { flags: args, wasQuarantined: false } : await releaseInConfig(args);
  const runtime = await openRuntime(flags);
  requireServer(runtime, server, flags);
  const records = new ServerRecords(runtime, server, readEntry(runtime.locks.current(), server));
  const wasHeld = records.remove("drift", "quarantines");
  const wasPinned = args.pin && records.remove("pins", "approvals");
  if (wasQuarantined || wasHeld) runtime.emit(server, { event: "release" });
  if (wasPinned) runtime.emit(server, { event: "clear" });

  if (wasHeld)
    print(`${server} is no longer held on this machine. If it still differs from its baseline, it closes again.`);
  else if (!wasQuarantined) print(`${server} had no hold on this machine.`);
  if (wasPinned) print(`${server} no longer has a pin on this machine.`);
  if (isQuarantinedIn(runtime.locks.current(), server))
    note(`The lock still quarantines it. To lift that, in its repository: ${runtime.suggest("release", server)}`);
  else note(`To see how it stands: ${runtime.suggest("status")}`);
  return EXIT.ok;
}

function isQuarantinedIn({ servers }: Lock, server: string): boolean {
  return toObject(own(servers, server)).quarantined !== undefined;
}

/** Gives the flags that lead to this project's runtime state. */
async function releaseInConfig(args: Args<"release">): Promise<{ flags: RuntimeFlags; wasQuarantined: boolean }> {
  const project = openProjectOf(args);
  const { file, lockFile } = project.config;
  if (args.lock !== undefined && resolve(args.lock) !== lockFile)
    throw new Failure(
      "usage",
      `${args.lock} is not the lock of ${file}; add --local, or name its config with --config`,
    );
  // The config may already have been edited by hand.
  const wasLocked = attempt(() => isQuarantinedIn(storedLock(project), args.server)) === true;
  const { writes } = await setQuarantine(project, args.server, undefined);
  const wasQuarantined = wasLocked || writes.some(({ path }) => path === file);
  if (wasQuarantined) print(`${args.server} is no longer quarantined.`);
  const written = writes.map(({ path }) => fromRoot(project, path)).join(" and ");
  if (wasQuarantined) note(`Commit and merge ${written} to open it for everyone.`);
  else if (written) note(`${written} was out of date, and is compiled again. Review it and commit it.`);
  return { flags: { ...args, lock: lockFile, ref: undefined }, wasQuarantined };
}
