import { attempt, Failure } from "../base/failure.js";
import { isObject, type JsonObject } from "../base/json.js";
import type { RecordKind, StateStore } from "../store/state.js";
import { type StoredSurface, Surface } from "../surface/surface.js";

export interface DriftRecord {
  /** The id of the lock entry that the server drifted from. */
  entry: string;
  /** When the drift was first seen. */
  at: string;
  observed: string;
  /** Stands for the client that saw it. */
  view: string;
  /** Whether the server stays closed even if it reverts. */
  hold: boolean;
}

interface Attribution {
  at: string;
  actor?: string | undefined;
}

/** What the runtime state says of one server. */
export interface Records {
  drift?: DriftRecord | undefined;
  /** Trust on first use. */
  pin?: (Attribution & { surface: Surface }) | undefined;
  /** An emergency approval, good for one lock entry. */
  approval?: (Attribution & { entry: string; surface: Surface }) | undefined;
  quarantine?: (Attribution & { reason: string }) | undefined;
}

const RECORD_KINDS: RecordKind[] = ["drift", "pins", "approvals", "quarantines"];

export function recordsStamp(state: StateStore, server: string): string {
  return RECORD_KINDS.map((kind) => state.stamp(kind, server)).join();
}

/** A record that cannot be read may be a hold or a quarantine, so it is a failure and not an absence. */
export function readRecords(state: StateStore, server: string): Records | Failure {
  const read = (kind: RecordKind, shape: Record<string, string>): JsonObject | undefined => {
    const record = state.read(kind, server);
    if (record === undefined) return undefined;
    if (
      !isObject(record) ||
      record.stateVersion !== 1 ||
      Object.entries(shape).some(([key, type]) => typeof record[key] !== type)
    ) {
      throw new Failure(
        "broken-file",
        `${state.pathOf(kind, server)} is damaged, or from a newer release; upgrade mcp-baseline, or delete it`,
      );
    }
    return record;
  };
  const withSurface = (record: JsonObject | undefined): object | undefined =>
    record && { ...record, surface: toSurface(record.surface) };
  return attempt(
    () =>
      ({
        drift: read("drift", { entry: "string", at: "string", observed: "string", view: "string", hold: "boolean" }),
        pin: withSurface(read("pins", { at: "string", surface: "object" })),
        approval: withSurface(read("approvals", { at: "string", entry: "string", surface: "object" })),
        quarantine: read("quarantines", { at: "string", reason: "string" }),
      }) as Records,
  );
}

export function toRecord(fields: object): object {
  return { stateVersion: 1, at: new Date().toISOString(), ...fields };
}

/** Lifts a hold and a local quarantine. Returns whether there was either. */
export function clearHolds(state: StateStore, server: string): boolean {
  return clearRecords(state, server, ["drift", "quarantines"]);
}

/** Drops a first-use pin and a local approval. Returns whether there was either. */
export function clearPins(state: StateStore, server: string): boolean {
  return clearRecords(state, server, ["pins", "approvals"]);
}

function clearRecords(state: StateStore, server: string, kinds: RecordKind[]): boolean {
  const present = kinds.filter((kind) => attempt(() => state.read(kind, server)) !== undefined);
  for (const kind of present) state.remove(kind, server);
  return present.length > 0;
}

function toSurface(stored: unknown): Surface {
  if (isObject(stored) && Object.values(stored).every(Array.isArray))
    return Surface.fromStored(stored as StoredSurface);
  throw new Failure("broken-file", "a pin in the runtime state is damaged; delete it");
}
