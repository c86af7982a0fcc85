import type { Stage } from "./stage.js";
import { approval } from "./stages/approval.js";
import { forwarding } from "./stages/forwarding.js";
import { inputRequests } from "./stages/input-requests.js";
import { redaction } from "./stages/redaction.js";
import { rules } from "./stages/rules.js";
import { serverIdentity } from "./stages/server-identity.js";
import { validation } from "./stages/validation.js";

/** What a call, and then its result, passes through, in order. */
export const STAGES: readonly Stage[] = [
  approval,
  validation,
  rules,
  forwarding,
  // The result.
  inputRequests,
  serverIdentity,
  redaction,
];
