import { within } from "./time.js";

const PATIENCE_MS = 10_000;
const unfinished = new Set<Promise<unknown>>();

/** For work that an exit must not cut short, such as trading a refresh token for its successor. */
export function finishBeforeExit<T>(work: Promise<T>): Promise<T> {
  unfinished.add(work);
  return work.finally(() => unfinished.delete(work));
}

export async function finishWork(): Promise<void> {
  if (unfinished.size > 0) await within(PATIENCE_MS, Promise.allSettled(unfinished));
}
