import { codeOf, Failure, toFailure } from "../base/failure.js";
import { type JsonObject, toObject } from "../base/json.js";
import { Secrets } from "../base/secrets.js";
import { within } from "../base/time.js";
import type { Environment } from "../base/variables.js";
import { shorten } from "../base/words.js";
import type { Settings } from "../config/settings.js";
import { templatesOf, toLaunch } from "../launch/launch.js";
import { prepare } from "../launch/prepare.js";
import { type Era, ownIdentity, type View, viewAs } from "../protocol/eras.js";
import { answerTo, ERROR, errorAnswer, type Request } from "../protocol/message.js";
import { admittedCapabilities } from "../protocol/passthrough.js";
import { isRpcError, Peer } from "../protocol/peer.js";
import type { ProbeClient } from "../schema/config.js";
import { type Observation, toObservedSurface, unionOf } from "../surface/observed.js";
import { isTurnedAway, type Listing, readListing, shakeHands } from "./listing.js";

export interface ProbeContext {
  /** The lock's folder. */
  folder: string;
  env: Environment;
  warn(text: string): void;
}

const EVERY_CAPABILITY: JsonObject = {
  roots: { listChanged: true },
  sampling: { context: {}, tools: {} },
  elicitation: { form: {}, url: {} },
  tasks: { list: {}, cancel: {}, requests: { sampling: { createMessage: {} }, elicitation: { create: {} } } },
};

/**
 * Once a server has answered in one era, this much silence in the other means that it does not speak it.
 * Over HTTP each request may meet a cold start, and an era that is missed would look like drift.
 */
const OTHER_ERA_MS = { stdio: 2000, http: 15_000 };

type Session = <T>(work: (peer: Peer) => Promise<T>) => Promise<T>;

/** The union of what each client sees in each era, or the cause of failure. No secret is in either. */
export async function probe(
  settings: Settings,
  clients: readonly ProbeClient[],
  context: ProbeContext,
): Promise<Observation | Failure> {
  const secrets = new Secrets(templatesOf(settings), context.env);
  try {
    const dial = await prepare(toLaunch(settings), { ...context, secrets });
    const session: Session = async (work) => {
      const peer: Peer = new Peer(dial, {
        message: (message) => message.kind === "request" && peer.send(answerAsClient(message)),
        skipped: (text) => context.warn(`skipped a line that is not JSON-RPC: ${shorten(secrets.redact(text), 120)}`),
      });
      try {
        return await peer.withTimeout(settings.timeout, work(peer));
      } finally {
        await peer.close({ hurry: true });
      }
    };
    const patienceMs = OTHER_ERA_MS[settings.url === undefined ? "stdio" : "http"];
    const listings: Listing[] = [];
    for (const { capabilities: core = EVERY_CAPABILITY, extensions, ...identity } of clients) {
      const capabilities = extensions ? { ...core, extensions: { ...toObject(core.extensions), ...extensions } } : core;
      const viewIn = (era: Era): View =>
        viewAs(era, { ...ownIdentity(), ...identity }, admittedCapabilities(settings.passthrough, capabilities));
      const modern = settings.transport === "sse" ? undefined : viewIn("modern");
      listings.push(...(await listEachEra(session, viewIn("legacy"), modern, patienceMs)));
    }
    return unionOf(listings.map(({ advertised }) => toObservedSurface(advertised, settings, secrets.redact)));
  } catch (error) {
    const { code, message } = toFailure(error);
    return new Failure(code, shorten(secrets.redact(message), 5000));
  }
}

async function listEachEra(
  session: Session,
  legacy: View,
  modern: View | undefined,
  patienceMs: number,
): Promise<Listing[]> {
  const listLegacy = async (peer: Peer): Promise<Listing> => readListing(peer, legacy, await shakeHands(peer, legacy));
  if (!modern) return [await session(listLegacy)];
  let first: FirstContact;
  try {
    first = await session((peer) => askBothEras(peer, legacy, modern, patienceMs));
  } catch (error) {
    // Some legacy servers exit on a method that they do not know.
    if (codeOf(error) !== "exited") throw error;
    return [await session(listLegacy)];
  }
  // A connection keeps the era in which it was first used.
  return first.alsoModern ? [first.listing, await session((peer) => readListing(peer, modern))] : [first.listing];
}

interface FirstContact {
  listing: Listing;
  alsoModern: boolean;
}

/** Asks in both eras at once, so that a legacy server which ignores `server/discover` costs no timeout. */
async function askBothEras(peer: Peer, legacy: View, modern: View, patienceMs: number): Promise<FirstContact> {
  const speaksModern = peer.request("server/discover", modern.params).then(
    (result) => Array.isArray(result.supportedVersions),
    (error: unknown) => (isTurnedAway(error) || codeOf(error) === "exited" ? false : toFailure(error)),
  );
  const handshake = shakeHands(peer, legacy).catch(toFailure);
  const unlessSilent = speaksModern.then((yes) => (yes === true ? within(patienceMs, handshake) : handshake));
  const opening = await Promise.race([handshake, unlessSilent]);

  if (opening instanceof Failure || opening === undefined) {
    if (opening && !isTurnedAway(opening)) throw opening;
    const isModernOnly =
      (await within(patienceMs, speaksModern)) === true || isRpcError(opening, ERROR.unsupportedVersion);
    if (opening && !isModernOnly) throw opening;
    return { listing: await readListing(peer, modern), alsoModern: false };
  }
  const listing = await readListing(peer, legacy, opening);
  const alsoModern = await within(patienceMs, speaksModern);
  if (alsoModern instanceof Failure) throw alsoModern;
  return { listing, alsoModern: alsoModern === true };
}

function answerAsClient(asked: Request): ReturnType<typeof answerTo> {
  if (asked.method === "ping") return answerTo(asked, { result: {} });
  if (asked.method === "roots/list") return answerTo(asked, { result: { roots: [] } });
  return answerTo(asked, errorAnswer(ERROR.methodNotFound, "This client only lists definitions"));
}
