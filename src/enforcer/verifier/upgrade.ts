import type { ObservedSurface } from "../../surface/observed.js";
import type { Surface } from "../../surface/surface.js";
import type { Standing } from "../standing.js";
import { hasDrift } from "./verdict.js";

/** Tells a server that is behind the lock, after a pull or a switch of branches, from one that has drifted. */
export class UpgradeWatch {
  /** What was approved when the server was first started, or last matched. */
  #before: Surface | undefined;
  #restartedFor: string | undefined;

  started(standing: Standing): void {
    if (!this.#before) this.matched(standing);
  }

  /** Whether the server offers what used to be approved, and no longer is. */
  isBehind(sighting: ObservedSurface, approved: Surface | undefined): boolean {
    return (
      hasDrift(sighting, { approved }) && this.#before !== undefined && !hasDrift(sighting, { approved: this.#before })
    );
  }

  /** Whether a new start could bring the server up to the lock. It says yes once for each approval. */
  wantsRestart(sighting: ObservedSurface, approved: Surface | undefined): boolean {
    const before = this.#before;
    if (!before || !approved || before.digest === approved.digest || this.#restartedFor === approved.digest)
      return false;
    const lacksNews = approved.definitions.some(
      (fresh) => !before.has(fresh) && sighting.surface.variantsOf(fresh).length === 0,
    );
    return lacksNews || hasDrift(sighting, { approved });
  }

  restarted(approved: Surface | undefined): void {
    this.#restartedFor = approved?.digest;
  }

  allowRestart(): void {
    this.#restartedFor = undefined;
  }

  /** A local pin that is dropped is no upgrade: what it covered is drift again. */
  matched({ approved, source }: Standing): void {
    if (source === "lock") this.#before = approved;
  }
}
