import { type Json, toObject } from "../../base/json.js";
import type { Request } from "../../protocol/message.js";
import { type Definition, keyOf } from "../../surface/definition.js";
import type { EnforcedServer } from "../approval/enforced-server.js";
import { denied, invalidArguments, type Refusal, serverClosed, unknown, unusable, withheld } from "./refusals.js";
import type { Verdict } from "../verifier/verdict.js";

export interface Decision {
  refusal?: Refusal;
  /** The approved tool or prompt that the request is about. */
  definition?: Definition;
  /** The `audit` rule that matched. */
  auditedBy?: number;
  /** For people: it may quote a schema's fault. */
  detail?: string;
}

/** The tool or prompt that a request names, if it is one that does. */
export function calleeOf({ method, params }: Request): { kind: "tool" | "prompt"; name: Json | undefined } | undefined {
  if (method === "tools/call") return { kind: "tool", name: params.name };
  if (method === "prompts/get") return { kind: "prompt", name: params.name };
  const ref = toObject(params.ref);
  return method === "completion/complete" && ref.type !== "ref/resource"
    ? { kind: "prompt", name: ref.name }
    : undefined;
}

/** Whether a request may reach the server. */
export function decide(request: Request, verdict: Verdict, { name: serverName, policy }: EnforcedServer): Decision {
  if (verdict.isClosed) return { refusal: serverClosed(serverName, verdict.status) };
  const callee = calleeOf(request);
  if (!callee) return {};
  const { kind, name } = callee;
  const key = typeof name === "string" ? keyOf({ kind, name }) : "";
  const definition = verdict.served.get(key);
  if (!definition) return { refusal: verdict.withheld.has(key) ? withheld(kind) : unknown(kind) };
  if (request.method === "completion/complete") return { definition };

  const ruling = policy.decide(definition, request.params.arguments ?? {}, request.text.length);
  switch (ruling.outcome) {
    case "allow":
      return { definition };
    case "audit":
      return { definition, auditedBy: ruling.rule };
    case "deny":
      return { definition, refusal: denied(ruling.rule, ruling.reason) };
    case "invalid":
      return { definition, refusal: invalidArguments(ruling.fault) };
    case "unusable":
      return { definition, refusal: unusable(kind, verdict.status), detail: ruling.fault };
  }
}
