// What a developer can do to one replica. Each is written to the runtime state, audited, and in force at once.
import { Failure } from "../../base/failure.js";
import type { EnforcedServer } from "../../enforcer/approval/enforced-server.js";
import type { Candidate } from "./overview.js";

export function approve(
  server: EnforcedServer,
  actor: string,
  reviewed: string,
  candidate: Candidate | undefined,
): void {
  const { name, records, approval } = server;
  if (approval.status === "quarantined") throw conflict(`${name} is quarantined; release it first`);
  if (!candidate) throw conflict(`${name} has no recorded drift to approve`);
  if (candidate.surface.digest !== reviewed) throw conflict(`${name} has moved on since that digest; review it again`);
  if (candidate.duplicates.length > 0)
    throw conflict(`${name} lists two definitions under one name, which cannot be approved`);
  records.write("approvals", { actor, surface: candidate.surface.toStored() });
  records.remove("drift");
  server.events.emit({
    event: "approve_schema",
    actor,
    digest: reviewed,
    message: `${actor} approved its drift on this replica, until the lock approves other definitions or another launch`,
  });
  server.refresh();
}

export function quarantine(server: EnforcedServer, actor: string, reason: string): void {
  server.records.write("quarantines", { actor, reason });
  server.events.emit({ event: "quarantine", actor });
  server.refresh();
}

export function release(server: EnforcedServer, actor: string): void {
  if (server.settings.quarantined !== undefined)
    throw conflict(`the quarantine of ${server.name} is in the lock, so only a new lock lifts it`);
  server.records.remove("drift", "quarantines");
  server.events.emit({ event: "release", actor, message: `${actor} released it` });
  server.refresh();
}

/** Returns whether the server had a pin. */
export function dropPins(server: EnforcedServer): boolean {
  const { records, approval } = server;
  // Drift from a first-use pin means nothing without the pin.
  if (approval.source === "first-use") records.remove("drift");
  const hadPin = records.remove("pins", "approvals");
  server.refresh();
  return hadPin;
}

function conflict(message: string): Failure {
  return new Failure("conflict", message);
}
