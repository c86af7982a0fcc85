import { cached } from "../base/lazy.js";
import type { ClientSide, Endpoint } from "../enforcer/endpoint.js";
import { Filter } from "../enforcer/filter/filter.js";
import { Guard } from "../enforcer/guard.js";
import type { Runtime } from "../enforcer/runtime.js";
import { launchedOrigin } from "../enforcer/verifier/origin.js";
import { type Id, isId } from "../protocol/message.js";

export interface FleetOptions {
  /** None means every server of the lock, also those that a later lock brings. */
  only: readonly string[];
  stderr(server: string, line: string): void;
  /** A tool call has had its answer, from the server or from us. */
  called?: ((server: string, seconds: number) => void) | undefined;
}

/** The servers behind the gateway. Every connection to one goes through the same filter as `run`. */
export class Fleet {
  readonly runtime: Runtime;
  readonly #options: FleetOptions;
  readonly #guards = new Map<string, Guard>();

  constructor(runtime: Runtime, options: FleetOptions) {
    this.runtime = runtime;
    this.#options = options;
  }

  get names(): string[] {
    const { only } = this.#options;
    return only.length > 0 ? [...new Set(only)] : Object.keys(this.runtime.locks.current().servers);
  }

  /** Nothing, for a name that is not behind this gateway. */
  guardOf(name: string): Guard | undefined {
    const { only } = this.#options;
    const isKnown = only.length > 0 ? only.includes(name) : Object.hasOwn(this.runtime.locks.current().servers, name);
    return isKnown ? cached(this.#guards, name, () => new Guard(this.runtime, name)) : undefined;
  }

  connect(guard: Guard, client: ClientSide): Endpoint {
    const options = this.#options;
    const startedAt = new Map<Id | null, number>();
    const filter = new Filter(
      guard,
      launchedOrigin(guard, (line) => options.stderr(guard.name, line)),
      {
        ...client,
        send(message, cause) {
          const start = message.kind === "response" ? startedAt.get(message.id) : undefined;
          if (message.kind === "response" && start !== undefined) {
            startedAt.delete(message.id);
            options.called?.(guard.name, (performance.now() - start) / 1000);
          }
          client.send(message, cause);
        },
      },
    );
    return {
      receive(message) {
        if (message.kind === "request" && message.method === "tools/call") startedAt.set(message.id, performance.now());
        if (message.kind === "notification" && isId(message.params.requestId))
          startedAt.delete(message.params.requestId);
        filter.receive(message);
      },
      setPaused: (paused) => filter.setPaused(paused),
      close: () => filter.close(),
      get isIdle() {
        return filter.isIdle;
      },
    };
  }
}
