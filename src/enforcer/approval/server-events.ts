import type { Secrets } from "../../base/secrets.js";
import { shorten } from "../../base/words.js";
import type { Status } from "../../surface/status.js";
import type { Caller } from "../endpoint.js";
import type { EventFields } from "../events.js";
import type { Runtime } from "../runtime.js";
import { adviceOn, type Verdict } from "../connection/verdict.js";
import type { ApprovalState } from "./approval-state.js";

interface Subject {
  readonly name: string;
  readonly runtime: Runtime;
  readonly secrets: Secrets;
  readonly approval: ApprovalState;
}

/** Reports what happens to one server, with its secrets removed. */
export class ServerEvents {
  readonly #server: Subject;
  #reported: Status | undefined;

  constructor(server: Subject) {
    this.#server = server;
  }

  emit({ message, tool, host, ...fields }: EventFields): void {
    const { name, runtime, secrets } = this.#server;
    runtime.emit(name, {
      ...fields,
      tool: tool && shorten(secrets.redact(tool), 200),
      host: host && secrets.redact(host),
      message: message && secrets.redact(message),
    });
  }

  /** For a message that was not a request, or could not be read. */
  refused(reason: string, message: string | undefined, caller: Caller | undefined): void {
    this.emit({ event: "refused", reason, actor: caller?.name, message });
  }

  skipped(line: string): void {
    const text = shorten(this.#server.secrets.redact(line), 120);
    this.emit({ event: "warning", message: `skipped a line that is not JSON-RPC: ${text}` });
  }

  verdict(verdict: Verdict): void {
    this.status(verdict.status, adviceOn(verdict, this.#server.approval));
  }

  /** Only a change is reported. */
  status(status: Status, advice?: string): void {
    const before = this.#reported;
    if (status === before) return;
    this.#reported = status;
    const isRoutine = before === undefined && advice === undefined;
    this.emit({
      event: "status",
      status,
      digest: this.#server.approval.approved?.digest,
      message: isRoutine ? undefined : [status, advice].filter(Boolean).join(": "),
    });
  }
}
