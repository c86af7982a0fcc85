// The worker threads for slow checks. A caller occupies one at a time, and callers take turns.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import type { FailureCode } from "../../base/failure-codes.js";
import { Failure } from "../../base/failure.js";
import { packageFile } from "../../base/package.js";
import type { CheckedCall } from "./check.js";

const MOST_WORKERS = 4;
const IDLE_MS = 30_000;

export interface Task {
  /** A check's source, as JSON. */
  source: string;
  input: unknown;
  size: number;
}

export type Reply = { output: unknown } | { code: FailureCode; fault: string };

class Pool {
  readonly #limit = pLimit(MOST_WORKERS);
  /** Each with the timer that will end it. */
  readonly #idle = new Map<Worker, NodeJS.Timeout>();
  /** Settles when a caller's last task has ended. */
  readonly #lastOf = new Map<unknown, Promise<unknown>>();

  async run(task: Task, { caller, isWanted }: CheckedCall): Promise<unknown> {
    const start = (): Promise<unknown> =>
      this.#limit(() => (isWanted?.() === false ? new Failure("limit", "the call was withdrawn") : this.#send(task)));
    const output = this.#lastOf.get(caller)?.then(start, start) ?? start();
    this.#lastOf.set(caller, output);
    try {
      return await output;
    } finally {
      if (this.#lastOf.get(caller) === output) this.#lastOf.delete(caller);
    }
  }

  async #send(task: Task): Promise<unknown> {
    const worker = this.#take();
    try {
      worker.postMessage(task);
      // This rejects if the worker fails, as when it runs out of memory.
      const [reply] = (await once(worker, "message")) as [Reply];
      this.#release(worker);
      return "fault" in reply ? new Failure(reply.code, reply.fault) : reply.output;
    } catch (error) {
      void worker.terminate();
      throw error;
    }
  }

  /** The one that was used last, so that those which are not needed stay idle and end. */
  #take(): Worker {
    const [worker, timer] = [...this.#idle].at(-1) ?? [];
    // Flags and preloads of the program that embeds us are not meant for a worker.
    if (!worker) return new Worker(packageFile("dist/policy/checks/worker.js"), { execArgv: [], env: {} });
    clearTimeout(timer);
    this.#idle.delete(worker);
    worker.ref();
    return worker;
  }

  #release(worker: Worker): void {
    const end = (): void => {
      this.#idle.delete(worker);
      void worker.terminate();
    };
    worker.unref();
    this.#idle.set(worker, setTimeout(end, IDLE_MS).unref());
  }
}

export const pool = new Pool();
