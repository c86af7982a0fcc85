import { attempt, Failure, toFailure } from "../../base/failure.js";
import { toMilliseconds } from "../../base/time.js";
import type { Settings } from "../../config/settings.js";
import type { Dial } from "../../protocol/channel.js";
import type { View } from "../../protocol/eras.js";
import { ERROR } from "../../protocol/message.js";
import { isRpcError } from "../../protocol/peer.js";
import type { ObservedSurface } from "../../surface/observed.js";
import { Backoff } from "./backoff.js";
import type { EnforcedServer } from "../approval/enforced-server.js";
import { pinFirstUse, recordDrift, recordMatch } from "../approval/findings.js";
import { UpgradeWatch } from "./upgrade.js";
import { Upstream, type UpstreamEvents } from "./upstream.js";
import { closedVerdict, hasDrift, toVerdict, type Verdict } from "./verdict.js";

/** How to reach the server. One that we did not start cannot be started again. */
export interface Origin {
  dial(settings: Settings): Dial;
  canRestart: boolean;
}

export interface VerifierEvents extends Omit<UpstreamEvents, "closed" | "unsubscribed"> {
  /** A verdict was reached, perhaps the same as before. */
  judged(verdict: Verdict): void;
  /** The server's connection has ended. `isDeath`: it was in use, and nobody asked it to end. */
  disconnected(failure: Failure, isDeath: boolean): void;
  isIdle(): boolean;
}

/** A server that answers every listing with `list_changed` cannot keep us listing flat out. */
const BACKGROUND_GAP_MS = 100;
const RESTARTED = new Failure("restarted", "it was started again");

export function connectionClosed(): Failure {
  return new Failure("closed", "the connection was closed");
}

/** Keeps one connection's verdict current: it starts the server, lists it, and starts it again when the lock moves on. */
export class Verifier {
  verdict: Verdict | undefined;
  upstream: Upstream | undefined;
  readonly #server: EnforcedServer;
  readonly #origin: Origin;
  readonly #events: VerifierEvents;
  readonly #unwatch: () => void;
  readonly #backoff = new Backoff();
  readonly #upgrade = new UpgradeWatch();
  #view: View | undefined;
  #judged: { approval: string; view: string; at: number; expiresAt: number } | undefined;
  #running: Promise<void> | undefined;
  #stopping: Promise<void> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #isStale = true;
  /** While the server is closed or being restarted, its exit is no reason to leave the client. */
  #isOutOfService = false;
  #isEnded = false;

  constructor(server: EnforcedServer, origin: Origin, events: VerifierEvents) {
    this.#server = server;
    this.#origin = origin;
    this.#events = events;
    this.#unwatch = server.watch(() => this.#standingChanged());
  }

  /** Whether the verdict is about `view` and the lock in force. */
  isAbout(view: View): boolean {
    return this.#judged?.view === view.key && this.#judged.approval === this.#server.key;
  }

  /** Whether a call may go by the verdict without waiting for a listing. */
  isFresh(view: View): boolean {
    this.#server.refreshIfDue(performance.now());
    return !this.#isStale && !this.#running && this.isAbout(view) && performance.now() < (this.#judged?.expiresAt ?? 0);
  }

  /** Resolves after a listing that began no earlier than this call, or one under way if that will do. */
  async verify(view: View, fromNow: boolean): Promise<void> {
    if (fromNow && this.#running) await this.#running;
    this.#view = view;
    await (this.#running ??= this.#run());
  }

  /** Starts the server, if it is not running. */
  connect(): Upstream | Failure {
    if (this.upstream) return this.upstream;
    if (this.#isEnded) return connectionClosed();
    const { approval } = this.#server;
    const { settings } = approval;
    const listChanged = (method: string): void => {
      this.#events.listChanged(method);
      // A listing that is under way notices by itself.
      if (!this.#running) this.invalidate();
    };
    const upstream = attempt(
      () =>
        new Upstream(this.#origin.dial(settings), settings, {
          ...this.#events,
          listChanged,
          unsubscribed: () => this.invalidate(),
          closed: (failure) => this.#died(failure),
        }),
    );
    this.#upgrade.started(approval);
    if (upstream instanceof Failure) this.#died(upstream);
    else this.upstream = upstream;
    return upstream;
  }

  /** Makes calls wait for a new listing, and takes one soon even if no call comes. */
  invalidate(): void {
    this.#isStale = true;
    this.#verifyIn((this.#judged?.at ?? 0) + BACKGROUND_GAP_MS - performance.now());
  }

  /** Gives up what is in flight, and ends the server's connection if the next verification can make a new one. */
  disconnect(why: Failure): Promise<void> {
    const { upstream } = this;
    if (!upstream) return this.#stopping;
    if (this.#origin.canRestart || this.#isEnded) {
      this.upstream = undefined;
      this.#stopping = upstream.peer.close({ hurry: !this.#isEnded });
    }
    this.#isStale = this.#isOutOfService = true;
    this.#events.disconnected(why, false);
    return this.#stopping;
  }

  end(): Promise<void> {
    this.#isEnded = true;
    this.#unwatch();
    clearTimeout(this.#timer);
    return this.disconnect(connectionClosed());
  }

  async #run(): Promise<void> {
    clearTimeout(this.#timer);
    for (let expiries = 0; !this.#isEnded;) {
      // First, so that `#running` is set, and an old process has let go of its files and ports.
      await this.#stopping;
      this.#server.refresh();
      const [view, approval] = [this.#view as View, this.#server.key];
      const verdict = await this.#examine(view).catch((error: unknown) =>
        closedVerdict("unreachable", toFailure(error)),
      );
      if (!verdict || this.#isEnded || view !== this.#view || approval !== this.#server.key) continue;
      if (verdict.failure?.code === "session-expired" && expiries++ === 0) {
        void this.disconnect(verdict.failure);
        continue;
      }
      // A server that does one thing at a time lists nothing while a long call runs, and that is no fault.
      if (verdict.failure?.code === "timeout" && this.#isBusy()) continue;
      this.#running = undefined;
      return this.#publish(view, verdict);
    }
  }

  #isBusy(): boolean {
    return this.verdict?.isClosed === false && !this.#events.isIdle();
  }

  /** Gives no verdict when it has to begin again. */
  async #examine(view: View): Promise<Verdict | undefined> {
    const { key, approval } = this.#server;
    const { settings, approved, isBarred, status } = approval;
    this.#isStale = false;
    if (isBarred && (status !== "changed" || !this.upstream)) return closedVerdict(status);
    if (this.verdict?.failure && this.isAbout(view) && this.#backoff.isWaiting) return this.verdict;
    if (this.#origin.canRestart && this.upstream?.isLaunchedAs(settings) === false) return this.#restart();

    const upstream = this.connect();
    if (upstream instanceof Failure) throw upstream;
    const { opening, advertised } = await upstream.list(view, settings.timeout);
    const changesHeard = upstream.peer.listChanges;
    const observed = upstream.sight(advertised, settings, this.#server.secrets.redact);
    // An approval that has just arrived must be seen before the server is held for it.
    this.#server.refresh();
    if (key !== this.#server.key) return undefined;
    if (this.#shouldRestart(observed)) return this.#restart();
    if (!approved && settings.posture === "discovery" && observed.duplicates.length === 0)
      pinFirstUse(this.#server, observed.surface);

    const verdict = await toVerdict(approval, observed, opening);
    if (key !== this.#server.key || upstream !== this.upstream) return undefined;
    this.#isStale ||= changesHeard !== upstream.peer.listChanges;
    if (this.#upgrade.isBehind(observed, approved)) return { ...verdict, isBehind: true };
    if (verdict.hasDrift) recordDrift(this.#server, observed, view);
    else recordMatch(this.#server, view);
    return isBarred ? { ...closedVerdict(status), opening } : verdict;
  }

  #shouldRestart(observed: ObservedSurface): boolean {
    const { approval } = this.#server;
    const isWanted = this.#origin.canRestart && this.#upgrade.wantsRestart(observed, approval.approved);
    if (!isWanted && !hasDrift(observed, approval)) this.#upgrade.matched(approval);
    // New tools alone are not worth failing the calls in flight: they can wait for the next listing.
    return isWanted && (hasDrift(observed, approval) || this.#events.isIdle());
  }

  #restart(): undefined {
    this.#upgrade.restarted(this.#server.approval.approved);
    void this.disconnect(RESTARTED);
    return undefined;
  }

  #publish(view: View, examined: Verdict): void {
    const { approval, key } = this.#server;
    const verdict = approval.isBarred && examined.failure ? closedVerdict(approval.status) : examined;
    const { failure, isBehind, isClosed } = verdict;
    const isNew = verdict !== this.verdict;
    const at = performance.now();
    const lifetime = approval.isBarred ? Infinity : failure ? 0 : toMilliseconds(approval.settings.recheck);
    this.#judged = { approval: key, view: view.key, at, expiresAt: at + lifetime };
    this.verdict = verdict;
    this.#isOutOfService = isClosed;
    // A client that asked in the wrong era will ask again in the other.
    const isWrongEra = isRpcError(failure, ERROR.unsupportedVersion);
    if (!isWrongEra) this.#server.events.verdict(verdict);
    if (failure?.code === "timeout" && this.#events.isIdle()) void this.disconnect(failure);
    if (failure ? !isWrongEra : isBehind && this.#origin.canRestart && (isClosed || !this.#backoff.hasPeaked))
      this.#retry(isNew);
    else if (this.#isStale && !approval.isBarred) this.invalidate();
    this.#events.judged(verdict);
  }

  #retry(isNewSetback: boolean): void {
    if (isNewSetback && !this.#backoff.isWaiting) this.#backoff.beginWait();
    this.#verifyIn(this.#backoff.remainingMs, () => {
      this.#backoff.endWait();
      this.#upgrade.allowRestart();
    });
  }

  #verifyIn(ms: number, before?: () => void): void {
    clearTimeout(this.#timer);
    if (this.#isEnded) return;
    this.#timer = setTimeout(
      () => {
        before?.();
        if (this.#view) void this.verify(this.#view, false);
      },
      Math.max(ms, 0),
    ).unref();
  }

  #standingChanged(): void {
    const { isBarred, status } = this.#server.approval;
    this.#isStale = true;
    this.#backoff.reset();
    if (isBarred && this.#view) {
      this.verdict = { ...closedVerdict(status), opening: this.verdict?.opening };
      this.#events.judged(this.verdict);
    }
    // Drift lets the calls in flight finish. A quarantine does not.
    if (isBarred && status !== "changed")
      void this.disconnect(
        new Failure(status === "quarantined" || status === "pending" ? status : "closed", `it is ${status}`),
      );
    if (!this.#running) this.#verifyIn(0);
  }

  #died(failure: Failure): void {
    const isDeath = !this.#isOutOfService || !this.#origin.canRestart;
    this.upstream = undefined;
    this.#isStale = true;
    if (this.#view && !this.#running && !this.#server.approval.isBarred)
      this.#publish(this.#view, closedVerdict("unreachable", failure));
    this.#events.disconnected(failure, isDeath);
  }
}
