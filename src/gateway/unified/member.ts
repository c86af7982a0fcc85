import { type JsonObject, pickBy, toObject } from "../../base/json.js";
import { rawAt } from "../../base/json-text.js";
import { toMilliseconds, within } from "../../base/time.js";
import type { Guard } from "../../enforcer/guard.js";
import type { Verdict } from "../../enforcer/verifier/verdict.js";
import { isTurnedAway } from "../../probe/listing.js";
import { type Era, ownIdentity, viewAs } from "../../protocol/eras.js";
import { request, type Request } from "../../protocol/message.js";
import type { Fleet } from "../fleet.js";
import { type Hearer, Multiplexer } from "../multiplexer.js";

/** How long a client's listing waits for one server. Many clients list only once, so the first wait is longer. */
const FIRST_LISTING_MS = 10_000;
const LISTING_MS = 2000;
/** Drift shows in the console without a client, but `recheck: 0s` must not list flat out. */
const SHORTEST_BACKGROUND_MS = 10_000;

/** One server's part in the unified surface: the connection that all clients share, in the era that it speaks. */
export class Member {
  readonly guard: Guard;
  verdict: Verdict | undefined;
  readonly #connection: Multiplexer;
  #envelope: JsonObject | undefined;
  #listing: Promise<unknown> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(fleet: Fleet, guard: Guard, onVerdict: () => void) {
    this.guard = guard;
    const judged = (verdict: Verdict): void => {
      this.verdict = verdict;
      onVerdict();
      if (isTurnedAway(verdict.failure)) this.#tryOtherEra();
    };
    this.#connection = new Multiplexer((client) => fleet.connect(guard, { ...client, judged }));
    void this.list();
  }

  /** Has the server verified again. It resolves early if the server is slow, which then keeps its last verdict. */
  list(): Promise<unknown> {
    return (this.#listing ??= within(this.verdict ? LISTING_MS : FIRST_LISTING_MS, this.#list()));
  }

  /** Resolves once the server has been looked at, or has been slow about it. */
  async ready(): Promise<void> {
    if (!this.verdict) await this.#listing;
  }

  /** Passes on a call of a tool or a prompt, under its own `name`. The arguments keep their text. */
  call(asked: Request, name: string, hear: Hearer): () => void {
    const { id, method, params, text } = asked;
    const meta = {
      ...pickBy(toObject(params._meta), (key) => !key.startsWith("io.modelcontextprotocol/")),
      ...this.#envelope,
    };
    const retry = this.#envelope && { requestState: params.requestState, inputResponses: params.inputResponses };
    const sent = request(id, method, { name, ...retry, _meta: Object.keys(meta).length > 0 ? meta : undefined });
    const args = params.arguments === undefined ? "" : `,"arguments":${rawAt(text, ["params", "arguments"])}`;
    return this.#connection.ask(
      { ...sent, params: { ...sent.params, arguments: params.arguments }, text: `${sent.text.slice(0, -2)}${args}}}` },
      hear,
    );
  }

  setPaused(paused: boolean): void {
    this.#connection.setPaused(paused);
  }

  close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    return this.#connection.close();
  }

  async #list(): Promise<void> {
    const listIn = (envelope: JsonObject | undefined): Promise<unknown> =>
      new Promise((resolve) => this.#connection.ask(request(0, "tools/list", { _meta: envelope }), resolve));
    const wasLegacy = !this.#envelope;
    await listIn(this.#envelope);
    if (wasLegacy && this.#envelope && !this.#isClosed) await listIn(this.#envelope);
    this.#listing = undefined;
    this.#listIn(Math.max(toMilliseconds(this.guard.standing.settings.recheck), SHORTEST_BACKGROUND_MS));
  }

  /** Legacy comes first, since more servers speak it. One that turns both away is asked again at leisure. */
  #tryOtherEra(): void {
    const era: Era = this.#envelope ? "legacy" : "modern";
    this.#envelope = era === "modern" ? toObject(viewAs(era, ownIdentity(), {}).params._meta) : undefined;
    if (!this.#listing) this.#listIn(era === "modern" ? 0 : SHORTEST_BACKGROUND_MS);
  }

  #listIn(ms: number): void {
    clearTimeout(this.#timer);
    if (!this.#isClosed) this.#timer = setTimeout(() => void this.list(), ms).unref();
  }
}
