// A catalog with one server, `s`, and a repository that follows it.
import { rawRun } from "./clients.js";
import { Guarded } from "./guarded.js";
import { GOOD, team } from "./team.js";

export async function catalogWith(settings, rest = {}) {
  const catalog = await team(settings);
  if (Object.keys(rest).length > 0) {
    catalog.rest = rest;
    await catalog.approve({ s: GOOD });
    catalog.merge("Configure");
  }
  return Object.assign(catalog, { address: `${catalog.origin}#main` });
}

/** The catalog's entry names its script by a relative path, so the follower has one of its own. */
export async function following(catalog, servers = { s: { use: "s" } }, rest = {}) {
  const follower = new Guarded();
  follower.turn(catalog.scripts.s);
  follower.configure(servers, { catalog: catalog.address, catalogRefresh: "200ms", ...rest });
  await follower.must(["lock"]);
  return follower;
}

export async function connect(workspace, server = "s", flags = []) {
  const client = rawRun(workspace, server, { flags });
  await client.open();
  return client;
}
