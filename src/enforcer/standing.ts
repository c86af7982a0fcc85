import { Failure } from "../base/failure.js";
import { DEFAULT_SETTINGS, type Settings } from "../config/settings.js";
import type { Entry } from "../store/lock.js";
import { toSelector } from "../surface/observed.js";
import type { Status } from "../surface/status.js";
import type { Surface } from "../surface/surface.js";
import type { DriftRecord, Records } from "./records.js";
import type { Runtime } from "./runtime.js";

/** What the lock and the runtime state say of a server, before anything is asked of the server itself. */
export interface Standing {
  status: Status;
  /** Whether it is closed whatever it advertises. */
  isBarred: boolean;
  /** For people: why, and what to do. */
  advice?: string | undefined;
  settings: Settings;
  entryId: string;
  approved: Surface | undefined;
  /** Where `approved` comes from. */
  source: "lock" | "first-use" | "local-approval" | undefined;
  drift: DriftRecord | undefined;
  records: Records;
}

export function toStanding(
  name: string,
  entry: Entry | Failure | undefined,
  records: Records | Failure,
  { suggest, stateDir }: Pick<Runtime, "suggest" | "stateDir">,
): Standing {
  const bare = {
    settings: DEFAULT_SETTINGS,
    entryId: "",
    approved: undefined,
    source: undefined,
    drift: undefined,
    records: {},
    isBarred: true,
  };
  if (entry === undefined)
    return {
      ...bare,
      status: "pending",
      advice: "the lock has no entry for it; add it to the config, pin it, and merge the result",
    };
  if (entry instanceof Failure) return { ...bare, status: "unreachable", advice: entry.message };
  const { settings, id: entryId } = entry;
  if (settings.quarantined === undefined && records instanceof Failure)
    return { ...bare, settings, entryId, status: "unreachable", advice: records.message };

  const known = records instanceof Failure ? {} : records;
  const drift = known.drift?.entry === entryId ? known.drift : undefined;
  const standing = { settings, entryId, ...approvalOf(entry, known), drift, records: known };
  const isEnforced = settings.mode === "enforce";
  // No command reaches a hold that lives in memory.
  const release = stateDir === undefined ? "load the lock again, and reconnect" : suggest("release", name, "--local");
  if (settings.quarantined !== undefined) {
    return {
      ...standing,
      status: "quarantined",
      isBarred: true,
      advice: `${settings.quarantined}. To let it go: ${suggest("release", name)}`,
    };
  }
  if (known.quarantine)
    return {
      ...standing,
      status: "quarantined",
      isBarred: true,
      advice: `${known.quarantine.reason} (a local quarantine). To let it go: ${release}`,
    };
  if (!standing.approved && settings.posture === "strict") {
    return {
      ...standing,
      status: "pending",
      isBarred: isEnforced,
      advice: `it has no baseline. To pin it: ${suggest("update", name)}`,
    };
  }
  if (drift) {
    const hold = drift.hold ? `, and stays closed until its lock entry changes. If it has reverted: ${release}` : "";
    return {
      ...standing,
      status: "changed",
      isBarred: drift.hold && isEnforced,
      advice: `it drifted at ${drift.at}${hold}`,
    };
  }
  return { ...standing, status: cleanStatus(standing), isBarred: false };
}

/** The status of a server that matches what was approved. */
export function cleanStatus({ source }: Pick<Standing, "source">): Status {
  return source === "lock" || source === "local-approval" ? "verified" : "unbaselined";
}

function approvalOf(entry: Entry, { approval, pin }: Records): Pick<Standing, "approved" | "source"> {
  if (approval?.entry === entry.id) return { approved: approval.surface, source: "local-approval" };
  if (entry.approved) return { approved: entry.approved, source: "lock" };
  if (pin && entry.settings.posture === "discovery")
    return { approved: pin.surface.filter(toSelector(entry.settings)), source: "first-use" };
  return { approved: undefined, source: undefined };
}
