import { StdioClient } from "./clients.js";
import { inTurns, repeat, timed } from "./measure.js";
import { NPX } from "./packages.js";
import { CLI, fromRoot } from "./project.js";

/** Two ways to open a client to a server: through `run`, and through the byte relay. */
export function sidesOf(project, name, { command, args }, { nodeFlags = [], runFlags = [] } = {}) {
  const commands = [
    [CLI, "run", name, ...runFlags],
    [fromRoot("bench/floors/relay.js"), command, ...args],
  ];
  return commands.map((line) => () => new StdioClient(project.start([...nodeFlags, ...line])).open());
}

/** Calls over several connections: how a process happens to be laid out and scheduled moves its figure. */
export async function roundTrips(sides, call, { connections, warmUp, rounds, batch }) {
  const samples = { ours: [], floor: [] };
  for (let connection = 0; connection < connections; connection++) {
    const clients = await Promise.all(sides.map((open) => open()));
    const batches = (size) => clients.map((client) => () => repeat(size, () => timed(() => call(client))));
    await inTurns(1, ...batches(warmUp));
    const { ours, floor } = await inTurns(rounds, ...batches(batch));
    samples.ours.push(...ours);
    samples.floor.push(...floor);
    await Promise.all(clients.map((client) => client.close()));
  }
  return samples;
}

export const throughRun =
  (project, name, flags = []) =>
  () =>
    new StdioClient(project.start([CLI, "run", name, ...flags])).open();

/** Bare `npx -y`, once it has filled its cache. */
export async function throughNpx(project) {
  const open = () => new StdioClient(project.start(NPX.args, "pipe", NPX.command)).open();
  await (await open()).close();
  return open;
}

export const firstListing = (open) => async () => {
  let client;
  const ms = await timed(async () => (client = await open()).request("tools/list"));
  await client.close();
  return ms;
};
