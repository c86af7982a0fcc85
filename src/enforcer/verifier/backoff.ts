const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 30_000;

/** Spaces out attempts to reach a server that is down. */
export class Backoff {
  #delay = FIRST_DELAY_MS;
  #startedAt = -Infinity;
  #until = -Infinity;

  get isWaiting(): boolean {
    return this.remainingMs > 0;
  }

  get remainingMs(): number {
    return this.#until - performance.now();
  }

  get hasPeaked(): boolean {
    return this.#delay === LONGEST_DELAY_MS;
  }

  /** A server that dies soon after each start does not get a short wait again. */
  beginWait(): void {
    const now = performance.now();
    if (now - this.#startedAt > 3 * LONGEST_DELAY_MS) this.reset();
    this.#startedAt = now;
    this.#until = now + this.#delay;
    this.#delay = Math.min(2 * this.#delay, LONGEST_DELAY_MS);
  }

  endWait(): void {
    this.#until = -Infinity;
  }

  reset(): void {
    this.#delay = FIRST_DELAY_MS;
    this.endWait();
  }
}
