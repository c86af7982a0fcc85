import { type Json, toObject } from "../../base/json.js";
import { shorten } from "../../base/words.js";
import type { Answer, Request } from "../../protocol/message.js";
import { admitsMethod } from "../../protocol/passthrough.js";
import { closedResult, handshakeResult, isHandshake, kindListedBy, listResult } from "./answers.js";
import { calleeOf, decide, type Decision } from "./calls.js";
import type { EnforcedServer } from "../approval/enforced-server.js";
import { METHOD_NOT_ADMITTED, type Refusal, serverClosed, toAnswer, UNKNOWN_CURSOR } from "./refusals.js";
import type { Verdict } from "../verifier/verdict.js";

/** We answer the request, or the server gets it. */
export type Step = { answer: Answer } | { inputSchema: Json | undefined };

/** What becomes of a request once the verdict is current. Refusals and `audit` matches are recorded here. */
export function route(asked: Request, verdict: Verdict, server: EnforcedServer, isConnected: boolean): Step {
  const { method, params } = asked;
  const { settings } = server.approval;
  const isOnlyRecorded = server.isAuditing && isConnected;
  const refuse = (refusal: Refusal, detail?: string): Step => {
    reportRefusal(server, asked, { refusal, detail });
    return { answer: toAnswer(refusal, asked, settings.errors) };
  };
  if (isHandshake(method)) return { answer: { result: handshakeResult(asked, verdict, server) } };
  const kind = kindListedBy(method);
  if (kind && !(isOnlyRecorded && verdict.failure)) {
    return (params.cursor ?? undefined) === undefined
      ? { answer: { result: listResult(asked, kind, verdict, server) } }
      : refuse(UNKNOWN_CURSOR);
  }
  const result = verdict.isClosed && !isOnlyRecorded ? closedResult(asked, verdict, server) : undefined;
  if (result) return { answer: { result } };

  const decision: Decision = admitsMethod(settings.passthrough, method)
    ? decide(asked, verdict, server)
    : { refusal: METHOD_NOT_ADMITTED };
  const { refusal, definition, auditedBy, detail } = decision;
  if (refusal && !isOnlyRecorded) return refuse(refusal, detail);
  if (!isConnected) return refuse(serverClosed(server.name, "unreachable"));
  if (refusal) reportRefusal(server, asked, decision, "would-refuse");
  if (auditedBy !== undefined) server.events.emit({ event: "audit", tool: definition?.name, rule: auditedBy });
  return { inputSchema: definition?.kind === "tool" ? toObject(definition.value).inputSchema : undefined };
}

/** The refusal's own message is left out: it may quote an argument's value. */
export function reportRefusal(
  server: EnforcedServer,
  asked: Request,
  { refusal, detail }: Decision,
  event: "refused" | "would-refuse" = "refused",
): void {
  const name = calleeOf(asked)?.name;
  const tool = typeof name === "string" ? name : undefined;
  const why = [refusal?.reason, refusal?.rule && `rule ${refusal.rule}`, detail?.split("\n")[0]]
    .filter(Boolean)
    .join(": ");
  const message = `${event === "refused" ? "refused" : "would refuse"} ${shorten(server.secrets.redact(tool ?? asked.method), 100)} (${why})`;
  server.events.emit({ event, tool, reason: refusal?.reason, rule: refusal?.rule, status: refusal?.status, message });
}
