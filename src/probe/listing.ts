// Reads one view of a server, whole. The probe and the enforcer both list through here.
import { Failure } from "../base/failure.js";
import { isObject, type Json, type JsonObject, toObject } from "../base/json.js";
import { LIMITS, pastLimit } from "../base/limits.js";
import { META, type View } from "../protocol/eras.js";
import { HttpFailure } from "../protocol/http-client.js";
import { ERROR, notification } from "../protocol/message.js";
import { isRpcError, type Peer, RpcFailure } from "../protocol/peer.js";
import { LISTED_KINDS, type ListedKind } from "../surface/definition.js";
import type { Advertised } from "../surface/observed.js";

export const LISTS = {
  tool: { method: "tools/list", field: "tools", capability: "tools" },
  prompt: { method: "prompts/list", field: "prompts", capability: "prompts" },
  template: { method: "resources/templates/list", field: "resourceTemplates", capability: "resources" },
} as const;

export interface Listing {
  /** The result of `initialize` or `server/discover`. Empty for a modern server that does without the latter. */
  opening: JsonObject;
  advertised: Advertised[];
}

/** A server that announces a change during every listing is still listed in the end. */
const MOST_ROUNDS = 3;

export async function shakeHands(peer: Peer, view: View): Promise<JsonObject> {
  const opening = await peer.request("initialize", view.params);
  peer.send(notification("notifications/initialized"));
  return opening;
}

/** `handshake` is the result of `initialize`, for a legacy view. */
export async function readListing(peer: Peer, view: View, handshake?: JsonObject): Promise<Listing> {
  for (let round = 1; ; round++) {
    const changesBefore = peer.listChanges;
    const listing = await listOnce(peer, view, handshake ?? (await discover(peer, view)));
    if (peer.listChanges === changesBefore || round === MOST_ROUNDS) return listing;
  }
}

export function advertisedIn(opening: JsonObject, identity: Json | undefined = identityIn(opening)): Advertised[] {
  return [
    { kind: "server", value: identity ?? null },
    { kind: "instructions", value: opening.instructions ?? null },
  ];
}

/** Whether the server answered, and the answer was no. Any other failure says nothing about the eras that it speaks. */
export function isTurnedAway(error: unknown): boolean {
  return error instanceof RpcFailure || (error instanceof HttpFailure && error.meansOtherEra);
}

export function identityIn(result: JsonObject): Json | undefined {
  return result.serverInfo ?? toObject(result._meta)[META.serverInfo];
}

async function discover(peer: Peer, view: View): Promise<JsonObject> {
  try {
    return await peer.request("server/discover", view.params);
  } catch (error) {
    if (isRpcError(error, ERROR.methodNotFound)) return {};
    throw error;
  }
}

interface Tally {
  pages: number;
  definitions: number;
  bytes: number;
  identity: Json | undefined;
}

async function listOnce(peer: Peer, view: View, opening: JsonObject): Promise<Listing> {
  const { capabilities } = opening;
  const tally: Tally = { pages: 0, definitions: 0, bytes: 0, identity: identityIn(opening) };
  const lists = LISTED_KINDS.map(async (kind) => {
    const isDeclared = Boolean(toObject(capabilities)[LISTS[kind].capability]);
    // Some servers have tools without declaring them, and some declare prompts or resources without listing them.
    if (kind !== "tool" && isObject(capabilities) && !isDeclared) return [];
    return readPages(peer, view, kind, tally, kind !== "tool" || !isDeclared);
  });
  const listed = (await Promise.all(lists)).flat();
  return { opening, advertised: [...advertisedIn(opening, tally.identity), ...listed] };
}

async function readPages(
  peer: Peer,
  view: View,
  kind: ListedKind,
  tally: Tally,
  isOptional: boolean,
): Promise<Advertised[]> {
  const { method, field } = LISTS[kind];
  const values: Advertised[] = [];
  const cursors = new Set<string>();
  let cursor: string | undefined;
  do {
    let page: JsonObject;
    try {
      page = await peer.request(method, { ...(view.era === "modern" && view.params), cursor });
    } catch (error) {
      if (isOptional && cursor === undefined && isRpcError(error, ERROR.methodNotFound)) return [];
      throw error;
    }
    // Go writes an empty list as null.
    const items = page[field] === null ? [] : page[field];
    if (!Array.isArray(items)) throw new Failure("malformed", `the result of ${method} has no list of ${field}`);
    if (view.era === "modern") tally.identity ??= identityIn(page);
    cursor = nextCursor(method, page, cursors);
    countPage(tally, items, cursor);
    values.push(...items.map((value) => ({ kind, value })));
  } while (cursor !== undefined);
  return values;
}

function nextCursor(method: string, page: JsonObject, used: Set<string>): string | undefined {
  const cursor = page.nextCursor ?? undefined;
  if (cursor === undefined) return undefined;
  if (typeof cursor !== "string") throw new Failure("malformed", `${method} gave a cursor that is not a string`);
  if (used.has(cursor)) throw new Failure("malformed", `${method} never ends: its cursor does not advance`);
  used.add(cursor);
  return cursor;
}

function countPage(tally: Tally, items: Json[], cursor: string | undefined): void {
  if (cursor !== undefined && ++tally.pages >= LIMITS.pages) throw pastLimit("pages");
  if ((tally.definitions += items.length) > LIMITS.definitions) throw pastLimit("definitions");
  if ((tally.bytes += JSON.stringify(items).length + (cursor?.length ?? 0)) > LIMITS.listingBytes)
    throw pastLimit("listingBytes");
}
