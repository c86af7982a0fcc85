// What a wrapped entry must pass to `run`, so that the server gets the values that it got before.
import { type JsonObject, own } from "../../base/json.js";
import { groupBy } from "../../base/lists.js";
import { referencesIn } from "../../base/variables.js";
import type { LaunchSettings } from "../../config/settings.js";
import { isInherited } from "../../launch/environment.js";
import { templatesOf } from "../../launch/launch.js";
import type { Client } from "../../config/clients.js";
import type { Imported } from "../import/import-entry.js";
import type { Source } from "../import/variable-sources.js";
import { toReference } from "../entries/variable-syntax.js";

export interface Passing {
  env: JsonObject;
  /** For a client that lists the variables to hand on. */
  forwarded: string[];
  /** Their values were written into the entry, and now have to come from the environment. */
  movedTokens: string[];
  /** The client has no way to refer to them. */
  unpassed: string[];
}

export interface PassingOptions {
  client: Client;
  /** The entry before it was wrapped. */
  old: Imported | undefined;
  /** Whether a token may stay in the file. */
  keepsTokens: boolean;
}

export function passingFor(launch: LaunchSettings, { client, old, keepsTokens }: PassingOptions): Passing {
  const passing: Passing = { env: {}, forwarded: [], movedTokens: [], unpassed: [] };
  const origins = old ? originsOf(launch, old) : new Map<string, Source>();
  for (const [name, references] of groupBy(templatesOf(launch).flatMap(referencesIn), (reference) => reference.name)) {
    const source = origins.get(name);
    if (source?.kind === "file" || isInherited(name)) continue;
    if (source && (source.kind === "prompt" || keepsTokens)) {
      passing.env[name] = source.written;
      continue;
    }
    if (source) passing.movedTokens.push(name);
    const fallback = references.every((reference) => reference.fallback !== undefined) ? "" : undefined;
    const reference = toReference({ name, fallback }, client.syntax);
    if (reference !== undefined) passing.env[name] = reference;
    else if (client.syntax === "env_vars") passing.forwarded.push(name);
    else if (fallback === undefined) passing.unpassed.push(name);
  }
  return passing;
}

/** Where the entry took each of the config's variables from. They go by place, since people rename them. */
function originsOf(launch: LaunchSettings, old: Imported): Map<string, Source> {
  const places = [
    [launch.args.join(" "), old.launch.args.join(" ")],
    [launch.url ?? "", old.launch.url ?? ""],
    ...(["env", "headers"] as const).flatMap((key) =>
      Object.entries(launch[key]).map(([name, template]) => [template, own(old.launch[key], name) ?? ""]),
    ),
  ];
  const origins = new Map<string, Source>(old.sources);
  for (const [ours = "", theirs = ""] of places) {
    const [wanted, given] = [referencesIn(ours), referencesIn(theirs)];
    const [only] = wanted;
    if (only && given.length === 0 && theirs !== "" && /^\$\{[^}]*\}$/.test(ours))
      origins.set(only.name, { kind: "token", written: theirs });
    if (wanted.length !== given.length) continue;
    for (const [index, { name }] of wanted.entries()) {
      const source = old.sources.get(given[index]?.name ?? "");
      if (source && !origins.has(name)) origins.set(name, source);
    }
  }
  return origins;
}
