import { figure, inTurns } from "./support/measure.js";
import { NPX, withPackages } from "./support/packages.js";
import { reference } from "./support/project.js";
import { firstListing, roundTrips, throughNpx, throughRun } from "./support/sides.js";

const SERVERS = {
  confined: { ...reference("everything"), sandbox: {} },
  unconfined: reference("everything"),
  pinned: { ...NPX, code: "pinned", sandbox: { read: ["."], write: ["docs"], network: ["localhost:5432"] } },
};

export default () =>
  withPackages(SERVERS, async function* (project) {
    const sides = ["confined", "unconfined"].map((name) => throughRun(project, name));
    const sum = (client) => client.call("get-sum", { a: 1, b: 2 });
    const calls = await roundTrips(sides, sum, { connections: 5, warmUp: 2000, rounds: 20, batch: 200 });
    yield figure("A confined call, beside an unconfined one", calls, { unit: "ms", atMost: 1.05 });

    const starts = await inTurns(
      21,
      firstListing(throughRun(project, "pinned")),
      firstListing(await throughNpx(project)),
    );
    yield figure("Pinned and confined first listing, beside npx -y", starts, { unit: "ms", atMost: 1 });
  });
