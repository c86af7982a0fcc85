import { Failure } from "../../base/failure.js";
import { shorten } from "../../base/words.js";
import { isTurnedAway } from "../../probe/listing.js";
import { eraOf, type View } from "../../protocol/eras.js";
import {
  type Answer,
  answerTo,
  answerToMalformed,
  cancelledIn,
  ERROR,
  errorAnswer,
  type Id,
  type Malformed,
  type Message,
  type Notification,
  type Request,
  withParam,
} from "../../protocol/message.js";
import { isRpcError, RpcFailure } from "../../protocol/peer.js";
import { handshakeResult, identityOf, isHandshake, kindListedBy } from "./answers.js";
import { Announcer } from "./announcer.js";
import type { ClientSide, Endpoint } from "../endpoint.js";
import { Gate } from "./gate.js";
import type { EnforcedServer } from "../approval/enforced-server.js";
import { Listeners, serversShareOf } from "./listeners.js";
import { handshakeRejection, ID_IN_USE, METHOD_NOT_ADMITTED, type Refusal, toAnswer, unanswered } from "./refusals.js";
import { Relay } from "./relay.js";
import { reportRefusal, route } from "./route.js";
import { handshakeVerdict, type Verdict } from "../verifier/verdict.js";
import { connectionClosed, type Origin, Verifier } from "../verifier/verifier.js";
import { Views } from "./views.js";

/** How long a server may ask for roots, unlisted, before we take it that it lists nothing without them. */
const ROOTS_PATIENCE_MS = 500;

/** Stands between one client and one server. What it need not change passes as it came. */
export class Filter implements Endpoint {
  readonly #server: EnforcedServer;
  readonly #client: ClientSide;
  readonly #verifier: Verifier;
  readonly #gate: Gate;
  readonly #relay: Relay;
  readonly #views: Views;
  readonly #listeners: Listeners;
  readonly #announcer: Announcer;
  readonly #discovering = new Map<Id, Request>();
  readonly #retried = new WeakSet<Request>();
  #isPaused = false;
  #isClosed = false;

  constructor(server: EnforcedServer, origin: Origin, client: ClientSide) {
    const send = (message: Message): void => client.send(message);
    this.#server = server;
    this.#client = client;
    this.#views = new Views(server);
    this.#listeners = new Listeners(send);
    this.#announcer = new Announcer(server, this.#listeners);
    this.#relay = new Relay(server, send, () => this.#verifier.upstream);
    this.#verifier = new Verifier(server, origin, {
      message: (message) => this.#fromServer(message),
      judged: (verdict) => this.#judged(verdict),
      failed: (id, failure) => this.#failed(id, failure),
      disconnected: (failure, isDeath) => this.#disconnected(failure, isDeath),
      congested: (congested) => this.#noteCongestion(congested),
      // Resources are data, so no verdict tells that they have changed.
      listChanged: (method) =>
        method.includes("/resources/") &&
        this.#relay.isOpen &&
        server.admits(method) &&
        this.#listeners.announce("resources"),
      skipped: (text) =>
        server.events.emit({
          event: "warning",
          message: `skipped a line that is not JSON-RPC: ${shorten(server.secrets.redact(text), 120)}`,
        }),
      isIdle: () => this.#relay.isIdle,
    });
    this.#gate = new Gate(this.#verifier, (request) => {
      this.#dispatch(request);
      this.#noteCongestion();
    });
  }

  get isIdle(): boolean {
    return this.#gate.size + this.#discovering.size === 0 && this.#relay.isIdle;
  }

  /** Starts the server before the client has spoken, unless it is barred. */
  warmUp(): void {
    if (!this.#server.approval.isBarred) this.#verifier.connect();
  }

  receive(message: Message | Malformed): void {
    if (message.kind === "request") this.#request(message);
    else if (message.kind === "notification") this.#notification(message);
    else if (message.kind === "response") this.#relay.answerServer(message);
    else {
      this.#server.events.emit({
        event: "refused",
        reason: "malformed",
        message: `refused a message: ${message.failure.message}`,
      });
      this.#client.send(answerToMalformed(message));
    }
  }

  setPaused(paused: boolean): void {
    this.#isPaused = paused;
    this.#verifier.upstream?.peer.setPaused(paused);
  }

  close(): Promise<void> {
    this.#isClosed = true;
    this.#failWaiting(connectionClosed());
    return this.#verifier.end();
  }

  #request(asked: Request): void {
    const { id, method } = asked;
    // No verdict will come any more, so at the gate it would wait for ever.
    if (this.#isClosed) return this.#giveUp(asked, connectionClosed());
    if (this.#relay.has(id) || this.#gate.has(id) || this.#listeners.has(id) || this.#discovering.has(id))
      return this.#refuse(asked, ID_IN_USE);
    if (!this.#server.admits(method)) return this.#refuse(asked, METHOD_NOT_ADMITTED);
    if (method === "ping") return this.#ping(asked);
    const { view, request } = this.#views.of(asked);
    if (method === "server/discover") return void this.#discover(request, view);
    this.#gate.enter(request, view, isHandshake(method) || kindListedBy(method) !== undefined);
    this.#noteCongestion();
  }

  #ping(asked: Request): void {
    const peer = this.#relay.isOpen ? this.#verifier.upstream?.peer : undefined;
    if (peer) this.#relay.forward(peer, asked);
    else this.#answer(asked, { result: eraOf(asked.params) === "modern" ? { resultType: "complete" } : {} });
  }

  /** The client is finding out the server's era. A legacy server may never answer, so this waits outside the gate. */
  async #discover(asked: Request, view: View): Promise<void> {
    this.#discovering.set(asked.id, asked);
    this.#server.refresh();
    const upstream = this.#server.approval.isBarred ? undefined : this.#verifier.connect();
    const failure =
      upstream instanceof Failure
        ? upstream
        : await upstream?.peer.request(asked.method, view.params).then(
            () => undefined,
            (error: Failure) => error,
          );
    if (!this.#discovering.delete(asked.id)) return;
    if (!failure) this.#gate.enter(asked, view, true);
    else if (failure instanceof RpcFailure) this.#answer(asked, handshakeRejection(failure));
    else if (isTurnedAway(failure)) this.#answer(asked, errorAnswer(ERROR.methodNotFound, "Method not found"));
    else this.#giveUp(asked, failure);
  }

  #notification(message: Notification): void {
    const { method } = message;
    const cancelled = cancelledIn(message);
    if (cancelled !== undefined) {
      this.#gate.withdraw(cancelled);
      this.#discovering.delete(cancelled);
      this.#listeners.unsubscribe(cancelled);
      this.#relay.cancel(cancelled, message);
      this.#noteCongestion();
    } else if (!method.startsWith("notifications/") || !this.#server.admits(method)) {
      // Some servers would run a call that has no id, and nobody would hear that it was refused.
      this.#server.events.emit({
        event: "refused",
        reason: "notification",
        message: `dropped a notification: ${shorten(method, 100)}`,
      });
    } else if (method !== "notifications/initialized" && this.#relay.isOpen) {
      this.#verifier.upstream?.peer.send(message);
    }
  }

  #dispatch(asked: Request): void {
    const { verdict, upstream } = this.#verifier;
    if (!verdict) return;
    const { failure } = verdict;
    const isRejected =
      failure instanceof RpcFailure &&
      (failure.method === asked.method ? isHandshake(asked.method) : isRpcError(failure, ERROR.unsupportedVersion));
    if (isRejected) return this.#answer(asked, handshakeRejection(failure));
    if (asked.method === "subscriptions/listen") return this.#subscribe(asked);
    const step = route(asked, verdict, this.#server, upstream !== undefined);
    if ("answer" in step) {
      if (verdict.isClosed && asked.method === "logging/setLevel") this.#relay.keep(asked);
      this.#answer(asked, step.answer, failure);
    } else if (upstream) {
      this.#relay.forward(upstream.peer, asked, step.inputSchema);
    }
    if (asked.method === "initialize") this.#handshakeDone(verdict);
  }

  #subscribe(asked: Request): void {
    const others = serversShareOf(asked, this.#server.admits("resources/subscribe"));
    this.#listeners.subscribe(asked, others);
    if (Object.keys(others).length > 0) this.#relay.listen(withParam(asked, "notifications", others));
  }

  #handshakeDone(verdict: Verdict): void {
    this.#listeners.hasLegacyClient = true;
    if (verdict === this.#verifier.verdict) this.#judged(verdict);
  }

  #judged(verdict: Verdict): void {
    // The client must have its handshake before anything that the server said meanwhile.
    const isOpen = !verdict.isClosed || this.#server.isAuditing;
    if (isOpen && this.#gate.first?.method === "initialize") return;
    if (this.#isPaused) this.setPaused(true);
    this.#relay.setOpen(isOpen, identityOf(verdict, this.#server));
    this.#announcer.note(verdict);
    this.#client.judged?.(verdict);
  }

  #fromServer(message: Message): void {
    this.#relay.fromServer(message);
    if (message.kind !== "request" || message.method !== "roots/list" || !this.#relay.isAskedForRoots) return;
    setTimeout(() => this.#letRootsThrough(), ROOTS_PATIENCE_MS).unref();
  }

  #letRootsThrough(): void {
    const [asked, opening] = [this.#gate.first, this.#verifier.upstream?.opening];
    if (!this.#relay.isAskedForRoots || !opening) return;
    if (asked?.method === "initialize") {
      this.#gate.withdraw(asked.id);
      this.#answer(asked, {
        result: handshakeResult(
          asked,
          handshakeVerdict(this.#server.approval, opening, this.#server.secrets.redact),
          this.#server,
        ),
      });
      this.#listeners.hasLegacyClient = true;
    }
    this.#relay.askForRoots();
  }

  #failed(serverId: Id, failure: Failure): void {
    const asked = this.#relay.giveUp(serverId);
    if (!asked) return;
    if (failure.code !== "session-expired" || this.#retried.has(asked)) return this.#giveUp(asked, failure);
    // The server turned the request away unread, so it is safe to send once more. The listing opens a new session,
    // and until then the other requests in flight can be turned away too.
    this.#retried.add(asked);
    this.#gate.enter(asked, this.#views.of(asked).view, true);
  }

  #disconnected(failure: Failure, isDeath: boolean): void {
    for (const asked of this.#relay.reset(failure)) this.#giveUp(asked, failure);
    this.#noteCongestion(false);
    if (!isDeath || !this.#client.died) return;
    this.#failWaiting(failure);
    this.#client.died(failure);
  }

  #failWaiting(failure: Failure): void {
    const waiting = [...this.#discovering.values(), ...this.#gate.withdrawAll()];
    this.#discovering.clear();
    for (const asked of waiting) this.#giveUp(asked, failure);
  }

  #giveUp(asked: Request, failure: Failure): void {
    this.#refuse(asked, unanswered(this.#server.name, failure), failure);
  }

  #refuse(asked: Request, refusal: Refusal, cause?: Failure): void {
    reportRefusal(this.#server, asked, { refusal, detail: cause?.message });
    this.#answer(asked, toAnswer(refusal, asked, this.#server.settings.errors), cause);
  }

  #answer(asked: Request, answer: Answer, cause?: Failure): void {
    this.#client.send(answerTo(asked, answer), cause);
  }

  #noteCongestion(isServerCongested = this.#relay.isServerCongested): void {
    this.#relay.isServerCongested = isServerCongested;
    this.#client.congested?.(isServerCongested || this.#gate.isFull);
  }
}
