import type { FailureCode } from "../base/failure-codes.js";
import type { Failure } from "../base/failure.js";
import type { Status } from "../surface/status.js";

export interface NotReady {
  /** What clients are told meanwhile. */
  status: Status;
  /** How often to try again. Without it, the waits grow. */
  retryMs?: number;
}

/** What a person can mend while an agent is connected. Any other failure to start ends `run`. */
const NOT_READY: Partial<Record<FailureCode, NotReady>> = {
  "login-required": { status: "unreachable" },
  "code-changed": { status: "changed" },
  "unpinned-code": { status: "pending" },
  install: { status: "unreachable" },
  "no-sandbox": { status: "unreachable" },
};

/** Whether the enforcer keeps its client, refuses its calls and tries again. */
export function notReady({ code }: Failure): NotReady | undefined {
  return NOT_READY[code];
}
