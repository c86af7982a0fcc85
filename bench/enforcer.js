import { readFileSync } from "node:fs";
import { join } from "node:path";
import { StdioClient } from "./support/clients.js";
import { figure, inTurns, timed } from "./support/measure.js";
import { CLI, copies, fromRoot, peakMiB, Project, reference, REPORT_MEMORY } from "./support/project.js";

const SERVERS = { everything: reference("everything"), filesystem: reference("filesystem", ".") };

export default async function* () {
  const project = await new Project(SERVERS).pinned();
  const sides = (name, before = [], after = []) => {
    const { command, args } = SERVERS[name];
    const commands = [
      [CLI, "run", name, ...after],
      [fromRoot("bench/floors/relay.js"), command, ...args],
    ];
    return commands.map((line) => () => new StdioClient(project.start([...before, ...line])).open());
  };

  /** Calls over several connections: how a process happens to be laid out and scheduled moves its figure. */
  async function roundTrips(name, call, { connections, warmUp, rounds, batch }) {
    const samples = { ours: [], floor: [] };
    for (let connection = 0; connection < connections; connection++) {
      const clients = await Promise.all(sides(name).map((open) => open()));
      const batches = (size) => clients.map((client) => () => repeat(size, () => timed(() => call(client))));
      await inTurns(1, ...batches(warmUp));
      const { ours, floor } = await inTurns(rounds, ...batches(batch));
      samples.ours.push(...ours);
      samples.floor.push(...floor);
      await Promise.all(clients.map((client) => client.close()));
    }
    return samples;
  }

  const sum = (client) => client.call("get-sum", { a: 1, b: 2 });
  const calls = await roundTrips("everything", sum, { connections: 3, warmUp: 2000, rounds: 20, batch: 200 });
  yield figure("A validated call through run", calls, { unit: "ms", atMost: 1.3 });

  const firstListing = (open) => async () => {
    let client;
    const ms = await timed(async () => (client = await open()).request("tools/list"));
    await client.close();
    return ms;
  };
  yield figure("run, from start to first listing", await inTurns(31, ...sides("filesystem").map(firstListing)), {
    unit: "ms",
    atMost: 1.3,
  });

  const lock = JSON.parse(readFileSync(join(project.dir, "mcp-lock.json"), "utf8"));
  project.write(
    "crowded.json",
    JSON.stringify({ ...lock, servers: { ...copies(100, lock.servers.filesystem), ...lock.servers } }, null, 2),
  );
  const crowded = await inTurns(31, ...sides("filesystem", [], ["--lock", "crowded.json"]).map(firstListing));
  yield figure("The same, with 100 other servers in the lock", crowded, { unit: "ms", atMost: 1.8 });

  // The server sends a file's text twice, as content and as structured content.
  project.write("large.txt", 'A line of text, with "quotes" and accents: déjà vu.\n'.repeat(46_000));
  const readLarge = (client) => client.call("read_text_file", { path: join(project.dir, "large.txt") });
  const large = await roundTrips("filesystem", readLarge, { connections: 1, warmUp: 3, rounds: 20, batch: 1 });
  yield figure("A 5 MiB result through run", large, { unit: "ms", atMost: 2 });

  const peak = (open) => async () => {
    const client = await open();
    await client.request("tools/list");
    await repeat(2000, () => sum(client));
    return peakMiB(await client.close());
  };
  yield figure(
    "Peak memory of run, over 2,000 calls",
    await inTurns(3, ...sides("everything", REPORT_MEMORY).map(peak)),
    { unit: "MiB", atMost: 1.5 },
  );
}

async function repeat(times, work) {
  const results = [];
  while (results.length < times) results.push(await work());
  return results;
}
