import { sha256 } from "../base/canonical.js";
import { attempt, Failure } from "../base/failure.js";
import { inertJson } from "../base/invisible.js";
import { Secrets } from "../base/secrets.js";
import { shorten, type Suggest } from "../base/words.js";
import { targetOf } from "../config/settings.js";
import { Policy } from "../policy/policy.js";
import type { View } from "../protocol/eras.js";
import { folderOf, templatesOf } from "../launch/launch.js";
import { admitsMethod } from "../protocol/passthrough.js";
import { type Entry, type Lock, readEntry } from "../store/lock.js";
import { toStoredSnapshot } from "../store/snapshot.js";
import type { RecordKind } from "../store/state.js";
import type { Observation } from "../surface/observed.js";
import type { Status } from "../surface/status.js";
import { Surface } from "../surface/surface.js";
import type { EventFields } from "./events.js";
import { type DriftRecord, readRecords, type Records, recordsStamp, toRecord } from "./records.js";
import type { Runtime } from "./runtime.js";
import { type Standing, toStanding } from "./standing.js";
import type { Verdict } from "./verifier/verdict.js";

const POLL_MS = 200;
/** A burst of calls shares one look at the disk. */
const SAME_MOMENT_MS = 5;

/** Keeps one server's standing current, and records what its connections find. They all share one guard. */
export class Guard {
  readonly name: string;
  readonly runtime: Runtime;
  standing!: Standing;
  policy!: Policy;
  secrets!: Secrets;
  readonly #listeners = new Set<() => void>();
  #poll: NodeJS.Timeout | undefined;
  #lookedAt = -Infinity;
  #lock: Lock | undefined;
  #entry: Entry | Failure | undefined;
  #stamp = "";
  #key = "";
  #reported: Status | undefined;
  /** Drift that the disk would not take still holds for this process. */
  #unsaved: DriftRecord | undefined;

  constructor(runtime: Runtime, name: string) {
    this.runtime = runtime;
    this.name = name;
    this.refresh();
  }

  /** Calls `listener` whenever what may be served changes, until the returned function is called. */
  watch(listener: () => void): () => void {
    this.#listeners.add(listener);
    this.#poll ??= setInterval(() => this.refresh(), POLL_MS).unref();
    return () => {
      this.#listeners.delete(listener);
      if (this.#listeners.size > 0) return;
      clearInterval(this.#poll);
      this.#poll = undefined;
    };
  }

  refreshIfDue(): void {
    if (performance.now() - this.#lookedAt >= SAME_MOMENT_MS) this.refresh();
  }

  refresh(): void {
    this.#lookedAt = performance.now();
    const lock = this.runtime.locks.current();
    const stamp = recordsStamp(this.runtime.state, this.name);
    if (lock === this.#lock && stamp === this.#stamp) return;
    this.#stamp = stamp;
    const records = readRecords(this.runtime.state, this.name);
    if (lock !== this.#lock) this.#adopt(lock, records);
    this.#settle(records instanceof Failure ? records : { ...records, drift: this.#unsaved ?? records.drift });
  }

  /** Changes exactly when a verdict would have to be reached again. */
  get key(): string {
    return this.#key;
  }

  /** Whether refusals are only recorded. */
  get isAuditing(): boolean {
    return this.standing.settings.mode === "audit" && !this.standing.isBarred;
  }

  admits(method: unknown): boolean {
    return typeof method === "string" && (this.isAuditing || admitsMethod(this.standing.settings.passthrough, method));
  }

  emit({ message, tool, ...fields }: EventFields): void {
    const { redact } = this.secrets;
    this.runtime.emit(this.name, {
      ...fields,
      tool: tool && shorten(redact(tool), 200),
      message: message && redact(message),
    });
  }

  /** For people: why a verdict is what it is, and what to do. */
  adviceOn({ status, failure, isBehind }: Verdict): string | undefined {
    if (failure) return failure.message;
    if (isBehind) return "it still offers what an earlier lock approved; install the version that the lock now pins";
    return status === this.standing.status ? this.standing.advice : undefined;
  }

  reportVerdict(verdict: Verdict): void {
    this.reportStatus(verdict.status, this.adviceOn(verdict));
  }

  reportStatus(status: Status, advice?: string): void {
    const before = this.#reported;
    if (status === before) return;
    this.#reported = status;
    const isRoutine = before === undefined && advice === undefined;
    this.emit({
      event: "status",
      status,
      digest: this.standing.approved?.digest,
      message: isRoutine ? undefined : [status, advice].filter(Boolean).join(": "),
    });
  }

  /** Trust on first use. If the pin cannot be stored, nothing is trusted. */
  pin(surface: Surface): Failure | undefined {
    const failure = this.#change(() =>
      this.runtime.state.create("pins", this.name, toRecord({ surface: surface.toStored() })),
    );
    if (this.standing.approved?.digest === surface.digest) {
      this.emit({
        event: "pinned",
        digest: surface.digest,
        message: "it has no baseline, so what it offers now is pinned on this machine",
      });
    }
    return failure;
  }

  recordDrift(seen: Observation, view: View): void {
    const { approved = Surface.EMPTY, drift, entryId, settings } = this.standing;
    const hold = settings.onDrift === "block-server" && settings.mode === "enforce";
    const overlaid = attempt(() => approved.overlaidWith(seen.surface));
    const observed = (overlaid instanceof Failure ? seen.surface : overlaid).digest;
    if (drift?.observed === observed && (drift.hold || !hold)) return;
    const record = toRecord({
      entry: entryId,
      observed,
      view: sha256(view.key),
      hold: hold || drift?.hold === true,
      ...(drift && { at: drift.at }),
    });
    const snapshot = toStoredSnapshot(
      new Map([[this.name, { probed: targetOf(settings), partial: true, outcome: seen }]]),
    );
    const unsaved = attempt(() => this.runtime.state.write("snapshots", this.name, snapshot));
    const path = unsaved ? undefined : this.runtime.state.pathOf("snapshots", this.name);
    const message = driftAdvice(this.name, view, path, this.runtime.locks.suggest);
    this.emit({ event: "drift", status: "changed", digest: observed, message });
    this.#change(() => {
      this.#unsaved = record as DriftRecord;
      this.runtime.state.write("drift", this.name, record);
      this.#unsaved = undefined;
    });
  }

  /** Another client may still be shown the drift, so only the one that saw it can clear it. */
  recordMatch(view: View): void {
    const { drift } = this.standing;
    if (!drift || drift.hold || drift.view !== sha256(view.key)) return;
    this.#unsaved = undefined;
    this.#change(() => this.runtime.state.remove("drift", this.name));
  }

  #change(write: () => void): Failure | undefined {
    const failure = attempt(write) ?? undefined;
    if (failure) this.emit({ event: "warning", message: `the runtime state is not being saved: ${failure.message}` });
    this.#stamp = "";
    this.refresh();
    return failure;
  }

  #adopt(lock: Lock, records: Records | Failure): void {
    const before = this.#entry;
    const entry = readEntry(lock, this.name, this.runtime.locks.suggest);
    this.#lock = lock;
    if (isEntry(entry) && isEntry(before) && entry.id === before.id) return;
    this.#entry = entry;
    this.#unsaved = undefined;
    const { settings } = toStanding(this.name, entry, {}, this.runtime);
    const { env, locks, state } = this.runtime;
    this.policy = new Policy(settings, folderOf(settings, locks.folder, env));
    this.secrets ??= new Secrets();
    this.secrets.addReferences(templatesOf(settings), env);
    if (!isEntry(entry) || records instanceof Failure) return;
    // Left on disk, these would come back to life when a branch with the old entry is checked out.
    const outlived: [RecordKind, unknown][] = [
      ["drift", records.drift && records.drift.entry !== entry.id],
      ["approvals", records.approval && records.approval.entry !== entry.id],
      ["pins", records.pin && entry.approved],
    ];
    for (const [kind, isOutlived] of outlived) if (isOutlived) attempt(() => state.remove(kind, this.name));
  }

  #settle(records: Records | Failure): void {
    const standing = (this.standing = toStanding(this.name, this.#entry, records, this.runtime));
    const key = [standing.entryId, standing.approved?.digest, standing.isBarred && standing.status].join();
    if (key === this.#key) return;
    this.#key = key;
    if (standing.isBarred) this.reportStatus(standing.status, standing.advice);
    for (const listener of this.#listeners) listener();
  }
}

function isEntry(entry: Entry | Failure | undefined): entry is Entry {
  return entry !== undefined && !(entry instanceof Failure);
}

function driftAdvice(
  name: string,
  { client, capabilities }: View,
  snapshot: string | undefined,
  suggest: Suggest,
): string {
  const entry = shorten(
    inertJson({ name: client.name ?? "", version: client.version, capabilities }, 1).replace(/\n */g, " "),
    2000,
  );
  return [
    "DRIFT: it offers definitions that nobody has approved.",
    ...(snapshot
      ? [
          `  To review:   ${suggest("diff", "--from", snapshot)}`,
          `  To approve:  ${suggest("update", name, "--from", snapshot)}`,
        ]
      : [`  To review:   ${suggest("check", name)}`]),
    "  If check sees no drift, the server shows this only to this client. Add the client to the server's config:",
    `    clients: [${entry}]`,
  ].join("\n");
}
