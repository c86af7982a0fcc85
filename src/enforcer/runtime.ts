import { attempt, Failure } from "../base/failure.js";
import type { Environment } from "../base/variables.js";
import type { Suggest } from "../base/words.js";
import { appendAudit } from "../store/audit-log.js";
import type { LockSource } from "../store/lock-source.js";
import { stateInFolder, stateInMemory, type StateStore } from "../store/state.js";
import { localActor } from "./actor.js";
import { Agents } from "./agents/agent.js";
import type { EnforcerEvent, EventFields } from "./events.js";

export interface RuntimeOptions {
  locks: LockSource;
  /** Without it, state is kept in memory and there is no audit log. */
  stateDir: string | undefined;
  env: Environment;
  onEvent?: ((event: EnforcerEvent) => void) | undefined;
  /** The default is that of `locks`. */
  suggest?: Suggest;
}

/** What all the servers of one enforcing process share. */
export class Runtime {
  readonly locks: LockSource;
  readonly state: StateStore;
  readonly stateDir: string | undefined;
  readonly env: Environment;
  readonly suggest: Suggest;
  readonly agents: Agents;
  /** Each hears every event. */
  readonly listeners = new Set<(event: EnforcerEvent) => void>();
  #isAuditFailing = false;

  constructor({ locks, stateDir, env, onEvent, suggest }: RuntimeOptions, state?: StateStore, agents?: Agents) {
    this.locks = locks;
    this.stateDir = stateDir;
    this.state = state ?? (stateDir === undefined ? stateInMemory() : stateInFolder(stateDir));
    this.agents = agents ?? new Agents(stateDir);
    this.env = env;
    this.suggest = suggest ?? locks.suggest;
    if (onEvent) this.listeners.add(onEvent);
  }

  /** Reports each new lock, and each that does not load, until the returned function is called. */
  reportLockLoads(server = "*"): () => void {
    const report = (failure: Failure | undefined): void =>
      this.emit(
        server,
        failure
          ? {
              event: "lock-error",
              message: `THE LOCK DID NOT LOAD, so the last good one stays in force: ${failure.message}`,
            }
          : { event: "lock-loaded" },
      );
    this.locks.listeners.add(report);
    return () => void this.locks.listeners.delete(report);
  }

  emit(server: string, { event: name, actor = localActor(), ...fields }: EventFields): void {
    const event: EnforcerEvent = { time: new Date().toISOString(), event: name, server, ...fields, actor };
    if (name !== "warning") this.#audit(event);
    for (const listener of this.listeners) listener(event);
  }

  #audit(event: EnforcerEvent): void {
    const { stateDir } = this;
    const outcome = attempt(() => stateDir !== undefined && appendAudit(stateDir, { ...event, message: undefined }));
    const wasFailing = this.#isAuditFailing;
    this.#isAuditFailing = outcome instanceof Failure;
    if (outcome instanceof Failure && !wasFailing)
      this.emit(event.server, { event: "warning", message: `the audit log is not being written: ${outcome.message}` });
  }
}
