import { LIMITS } from "../../base/limits.js";
import type { View } from "../../protocol/eras.js";
import type { Id, Request } from "../../protocol/message.js";
import type { Verifier } from "../verifier/verifier.js";

interface Waiting {
  request: Request;
  view: View;
  /** Whether only a listing that began after the request came will do. */
  needsOwnListing: boolean;
}

const MOST_WAITING = 256;

/** Lets requests through in order, each once the verdict is current for it. Those that wait together share a listing. */
export class Gate {
  readonly #verifier: Verifier;
  readonly #pass: (request: Request) => void;
  readonly #queue = new Map<Id, Waiting>();
  #characters = 0;
  #isPumping = false;

  constructor(verifier: Verifier, pass: (request: Request) => void) {
    this.#verifier = verifier;
    this.#pass = pass;
  }

  get size(): number {
    return this.#queue.size;
  }

  /** Whether the client should stop sending for now. */
  get isFull(): boolean {
    return this.size > MOST_WAITING || this.#characters > LIMITS.messageBytes;
  }

  get first(): Request | undefined {
    return this.#queue.values().next().value?.request;
  }

  has(id: Id): boolean {
    return this.#queue.has(id);
  }

  enter(request: Request, view: View, needsOwnListing: boolean): void {
    if (this.#queue.size === 0 && !needsOwnListing && this.#verifier.isFresh(view)) return this.#pass(request);
    this.#queue.set(request.id, { request, view, needsOwnListing });
    this.#characters += request.text.length;
    if (!this.#isPumping) void this.#pump();
  }

  withdraw(id: Id): boolean {
    this.#characters -= this.#queue.get(id)?.request.text.length ?? 0;
    return this.#queue.delete(id);
  }

  withdrawAll(): Request[] {
    const requests = [...this.#queue.values()].map(({ request }) => request);
    this.#queue.clear();
    this.#characters = 0;
    return requests;
  }

  async #pump(): Promise<void> {
    this.#isPumping = true;
    // A map's iterator also reaches what is added while we wait.
    let covered = new Set<Waiting>();
    for (const waiting of this.#queue.values()) {
      const { request, view, needsOwnListing } = waiting;
      const isReady = (): boolean =>
        covered.has(waiting) ? this.#verifier.isAbout(view) : !needsOwnListing && this.#verifier.isFresh(view);
      while (this.#queue.get(request.id) === waiting && !isReady()) {
        covered = new Set(this.#queue.values());
        await this.#verifier.verify(
          view,
          [...covered].some((other) => other.needsOwnListing),
        );
      }
      if (this.#queue.get(request.id) !== waiting) continue;
      this.withdraw(request.id);
      this.#pass(request);
    }
    this.#isPumping = false;
  }
}
