import type { Status } from "../surface/status.js";

/** What the enforcer reports. No event holds an argument's value or a secret. */
export interface EnforcerEvent {
  /** ISO 8601. */
  time: string;
  event: EventName;
  /** `*` for an event that is about every server. */
  server: string;
  /** The tool or prompt that was called. */
  tool?: string | undefined;
  /** The rule that matched, counted from 1. */
  rule?: number | undefined;
  /** The name of the gateway token that was used. */
  actor?: string | undefined;
  /** For drift, the digest that approving it would give. */
  digest?: string | undefined;
  status?: Status | undefined;
  /** A short code for why a request was refused, or a person's words for a quarantine or a release. */
  reason?: string | undefined;
  /** What a sandbox refused to connect to, as `host:port`. */
  host?: string | undefined;
  /** For a release, the reason of the quarantine that it lifted. */
  quarantine?: string | undefined;
  /** For people, and not in the audit log. It may name commands and quote the server, so keep it from the model. */
  message?: string | undefined;
}

export type EventName =
  | "status"
  | "drift"
  | "pinned"
  | "refused"
  | "would-refuse"
  | "audit"
  | "lock-loaded"
  | "lock-error"
  | "host-refused"
  | "unconfined"
  | "fault"
  | "warning"
  | "approve_schema"
  | "quarantine"
  | "release"
  | "clear"
  | "trial"
  | "trial-ended"
  | "reload";

export type EventFields = Omit<EnforcerEvent, "time" | "server">;
