import type { Consent } from "../asking/question.js";

const MOST_KEPT = 1000;
const KEPT_MS = 30 * 60_000;

/** What a call has been granted. */
export interface Granted {
  consent: Consent | undefined;
  isCounted: boolean;
}

/**
 * A modern server may answer a call by asking for input, and the client then sends it again. That is still one call,
 * so it needs no second yes and is not counted twice. Each such answer is good for one more round.
 */
export class UnfinishedCalls {
  readonly #calls = new Map<string, { granted: Granted; until: number }>();

  keep(key: string, granted: Granted): void {
    this.#calls.set(key, { granted, until: Date.now() + KEPT_MS });
    const [oldest = ""] = this.#calls.keys();
    if (this.#calls.size > MOST_KEPT) this.#calls.delete(oldest);
  }

  take(key: string): Granted | undefined {
    const kept = this.#calls.get(key);
    this.#calls.delete(key);
    return kept && kept.until > Date.now() ? kept.granted : undefined;
  }
}
