// What a developer can do to one replica. Each is written to the runtime state, audited, and in force at once.
import { Failure } from "../../base/failure.js";
import type { Guard } from "../../enforcer/guard.js";
import { clearHolds, clearPins, toRecord } from "../../enforcer/records.js";
import type { Candidate } from "./overview.js";

export function approve(guard: Guard, actor: string, reviewed: string, candidate: Candidate | undefined): void {
  const { name, runtime, standing } = guard;
  if (standing.status === "quarantined") throw conflict(`${name} is quarantined; release it first`);
  if (!candidate) throw conflict(`${name} has no recorded drift to approve`);
  if (candidate.surface.digest !== reviewed) throw conflict(`${name} has moved on since that digest; review it again`);
  if (candidate.duplicates.length > 0)
    throw conflict(`${name} lists two definitions under one name, which cannot be approved`);
  runtime.state.write(
    "approvals",
    name,
    toRecord({ actor, entry: standing.entryId, surface: candidate.surface.toStored() }),
  );
  runtime.state.remove("drift", name);
  guard.emit({
    event: "approve_schema",
    actor,
    digest: reviewed,
    message: `${actor} approved its drift on this replica, until its lock entry changes`,
  });
  guard.refresh();
}

export function quarantine(guard: Guard, actor: string, reason: string): void {
  guard.runtime.state.write("quarantines", guard.name, toRecord({ actor, reason }));
  guard.emit({ event: "quarantine", actor });
  guard.refresh();
}

export function release(guard: Guard, actor: string): void {
  if (guard.standing.settings.quarantined !== undefined)
    throw conflict(`the quarantine of ${guard.name} is in the lock, so only a new lock lifts it`);
  clearHolds(guard.runtime.state, guard.name);
  guard.emit({ event: "release", actor, message: `${actor} released it` });
  guard.refresh();
}

/** Returns whether the server had a pin. */
export function dropPins(guard: Guard): boolean {
  const { name, runtime, standing } = guard;
  // Drift from a first-use pin means nothing without the pin.
  if (standing.source === "first-use") runtime.state.remove("drift", name);
  const hadPin = clearPins(runtime.state, name);
  guard.refresh();
  return hadPin;
}

function conflict(message: string): Failure {
  return new Failure("conflict", message);
}
