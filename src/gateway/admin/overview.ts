import { attempt, Failure } from "../../base/failure.js";
import { codeWord } from "../../config/settings.js";
import type { Change } from "../../drift/change.js";
import { changesTo, toCandidate, toToolOwners } from "../../drift/candidate.js";
import type { EnforcedServer } from "../../enforcer/approval/enforced-server.js";
import { adviceOn } from "../../enforcer/connection/verdict.js";
import { type ApprovalState, readApprovalState } from "../../enforcer/approval/approval-state.js";
import type { Sandbox } from "../../schema/config.js";
import { readOverdue } from "../../enforcer/approval/overdue.js";
import { toSnapshot } from "../../store/snapshot.js";
import type { Observation } from "../../surface/observed.js";
import type { Status } from "../../surface/status.js";
import { Surface } from "../../surface/surface.js";
import type { UnifiedSurface } from "../unified/unified-surface.js";

/** One server, as the admin routes show it. */
export interface ServerOverview {
  name: string;
  schema_status: Status;
  drift_at: string | null;
  approved: string | null;
  observed: string | null;
  changes: Change[];
  /** Where `approved` comes from. */
  approval: NonNullable<ApprovalState["source"]> | null;
  approved_by: string | null;
  /** `at` names a local one to `release`. */
  quarantine: { by: "lock" | "local"; reason: string; at?: string } | null;
  /** Whether agents get any of it now. */
  served: boolean;
  /** Whether it stays closed even if it reverts. */
  held: boolean;
  mode: "enforce" | "audit";
  tools: number;
  /** Its grants, with paths relative to the lock. */
  sandbox: Sandbox | null;
  code: "pinned" | "unpinned";
  /** Why it could not be verified. */
  error: string | null;
}

/** What approving a server's drift would pin. */
export interface Candidate extends Observation {
  changes: Change[];
}

export class Overviews {
  readonly #candidates = new WeakMap<EnforcedServer, { key: string; candidate: Candidate | undefined }>();
  readonly #unified: UnifiedSurface;

  constructor(unified: UnifiedSurface) {
    this.#unified = unified;
  }

  /** Drift counts whoever saw it. The rest goes by our own connection: one client's failure may be its own doing. */
  statusOf(server: EnforcedServer): Status {
    server.refresh();
    const { isBarred, drift, status } = server.approval;
    if (isBarred || drift) return status;
    if (readOverdue(server)) return "unreachable";
    return this.#unified.upstreamNamed(server.name)?.verdict?.status ?? "unreachable";
  }

  of(server: EnforcedServer): ServerOverview {
    const status = this.statusOf(server);
    const { approved, source, drift, records, settings } = server.approval;
    const candidate = this.candidateOf(server);
    const isMatching = status === "verified" || status === "unbaselined";
    const isUnexplained = status === "unreachable" || (status === "changed" && !drift);
    const local =
      records.quarantine && ({ by: "local", reason: records.quarantine.reason, at: records.quarantine.at } as const);
    return {
      name: server.name,
      schema_status: status,
      drift_at: drift?.at ?? null,
      approved: approved?.digest ?? null,
      observed: candidate?.surface.digest ?? drift?.observed ?? (isMatching ? approved?.digest : undefined) ?? null,
      changes: candidate?.changes ?? [],
      approval: source ?? null,
      approved_by: (source === "local-approval" && records.approval?.actor) || null,
      quarantine: settings.quarantined === undefined ? (local ?? null) : { by: "lock", reason: settings.quarantined },
      served: this.#isServed(server),
      held: drift?.hold ?? false,
      mode: settings.mode,
      sandbox: settings.sandbox || null,
      code: codeWord(settings),
      tools: new Set(approved?.ofKind("tool").map(({ name }) => name)).size,
      error: isUnexplained ? (this.#troubleOf(server) ?? "it has not answered yet") : null,
    };
  }

  /** The diff and the digest both come from the saved snapshot, so that one cannot be approved for the other. */
  candidateOf(server: EnforcedServer): Candidate | undefined {
    if (!server.approval.drift) return undefined;
    const key = `${server.key} ${server.runtime.state.stamp("snapshots", server.name)}`;
    if (this.#candidates.get(server)?.key !== key) {
      const candidate = attempt(() => readCandidate(server));
      this.#candidates.set(server, { key, candidate: candidate instanceof Failure ? undefined : candidate });
    }
    return this.#candidates.get(server)?.candidate;
  }

  #isServed(server: EnforcedServer): boolean {
    const verdict = this.#unified.upstreamNamed(server.name)?.verdict;
    if (server.approval.isBarred || !verdict || verdict.failure || readOverdue(server)) return false;
    return !verdict.isClosed || server.isAuditing;
  }

  #troubleOf(server: EnforcedServer): string | undefined {
    const { isBarred, advice } = server.approval;
    const verdict = this.#unified.upstreamNamed(server.name)?.verdict;
    const trouble = isBarred ? advice : (readOverdue(server) ?? (verdict && adviceOn(verdict, server.approval)));
    return trouble && server.secrets.redact(trouble);
  }
}

function readCandidate(server: EnforcedServer): Candidate | undefined {
  const { name, runtime } = server;
  const { approved = Surface.EMPTY, settings } = server.approval;
  const seen = toSnapshot(runtime.state.read("snapshots", name) ?? null, name).get(name)?.outcome;
  if (!seen || seen instanceof Failure) return undefined;
  const candidate = toCandidate(seen, settings, approved);
  const everyServer = Object.keys(runtime.locks.current().servers).map((other) => ({
    name: other,
    approved: readApprovalState(runtime, other).approved,
  }));
  return { ...candidate, changes: changesTo(candidate, approved, server, toToolOwners(everyServer)) };
}
