import { attempt, Failure } from "../../base/failure.js";
import type { Change } from "../../drift/change.js";
import { compareSurfaces } from "../../drift/compare.js";
import type { Guard } from "../../enforcer/guard.js";
import type { Standing } from "../../enforcer/standing.js";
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
  approval: NonNullable<Standing["source"]> | null;
  approved_by: string | null;
  quarantine: { by: "lock" | "local"; reason: string } | null;
  /** Whether it stays closed even if it reverts. */
  held: boolean;
  mode: "enforce" | "audit";
  tools: number;
  /** Why it could not be verified. */
  error: string | null;
}

/** What approving a server's drift would pin. */
export interface Candidate extends Observation {
  changes: Change[];
}

export class Overviews {
  readonly #candidates = new WeakMap<Guard, { key: string; candidate: Candidate | undefined }>();
  readonly #unified: UnifiedSurface;

  constructor(unified: UnifiedSurface) {
    this.#unified = unified;
  }

  /** Drift counts whoever saw it. The rest goes by our own connection: one client's failure may be its own doing. */
  statusOf(guard: Guard): Status {
    guard.refresh();
    const { isBarred, drift, status } = guard.standing;
    return isBarred || drift ? status : (this.#unified.upstreamNamed(guard.name)?.verdict?.status ?? "unreachable");
  }

  of(guard: Guard): ServerOverview {
    const status = this.statusOf(guard);
    const { approved, source, drift, records, settings } = guard.standing;
    const candidate = this.candidateOf(guard);
    const isMatching = status === "verified" || status === "unbaselined";
    const isUnexplained = status === "unreachable" || (status === "changed" && !drift);
    const local = records.quarantine && ({ by: "local", reason: records.quarantine.reason } as const);
    return {
      name: guard.name,
      schema_status: status,
      drift_at: drift?.at ?? null,
      approved: approved?.digest ?? null,
      observed: candidate?.surface.digest ?? drift?.observed ?? (isMatching ? approved?.digest : undefined) ?? null,
      changes: candidate?.changes ?? [],
      approval: source ?? null,
      approved_by: (source === "local-approval" && records.approval?.actor) || null,
      quarantine: settings.quarantined === undefined ? (local ?? null) : { by: "lock", reason: settings.quarantined },
      held: drift?.hold ?? false,
      mode: settings.mode,
      tools: new Set(approved?.ofKind("tool").map(({ name }) => name)).size,
      error: isUnexplained ? (this.#troubleOf(guard) ?? "it has not answered yet") : null,
    };
  }

  /** The diff and the digest both come from the saved snapshot, so that one cannot be approved for the other. */
  candidateOf(guard: Guard): Candidate | undefined {
    if (!guard.standing.drift) return undefined;
    const key = `${guard.key} ${guard.runtime.state.stamp("snapshots", guard.name)}`;
    if (this.#candidates.get(guard)?.key !== key) {
      const candidate = attempt(() => readCandidate(guard));
      this.#candidates.set(guard, { key, candidate: candidate instanceof Failure ? undefined : candidate });
    }
    return this.#candidates.get(guard)?.candidate;
  }

  #troubleOf(guard: Guard): string | undefined {
    const { isBarred, advice } = guard.standing;
    const verdict = this.#unified.upstreamNamed(guard.name)?.verdict;
    const trouble = isBarred ? advice : verdict && guard.adviceOn(verdict);
    return trouble && guard.secrets.redact(trouble);
  }
}

function readCandidate({ name, runtime, standing }: Guard): Candidate | undefined {
  const { approved = Surface.EMPTY, settings } = standing;
  const seen = toSnapshot(runtime.state.read("snapshots", name) ?? null, name).get(name)?.outcome;
  if (!seen || seen instanceof Failure) return undefined;
  const surface = approved.overlaidWith(seen.surface);
  const { duplicates } = seen;
  return {
    surface,
    duplicates,
    changes: compareSurfaces(approved, surface, { isClosed: settings.arguments === "closed", duplicates }),
  };
}
