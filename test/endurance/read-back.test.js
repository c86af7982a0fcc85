import fc from "fast-check";
import { expect, test } from "vitest";
import { toFileText } from "../../dist/base/canonical.js";
import { approvedOf, storedLock } from "../../dist/project/project.js";
import { readEntry } from "../../dist/store/lock.js";
import { readSnapshots, toStoredSnapshot } from "../../dist/store/snapshot.js";
import { Surface } from "../../dist/surface/surface.js";
import { anySurface } from "../support/json-arbitraries.js";
import { open, pin, snapshotOf, UNSTARTED } from "../support/projects.js";
import { Sandbox } from "../support/sandbox.js";
import { seeded } from "../support/seeded.js";

test("baselines, the lock and a snapshot read back as written, over whatever was pinned before", async () => {
  const sandbox = new Sandbox();
  sandbox.configure({ it: UNSTARTED });
  await fc.assert(
    fc.asyncProperty(anySurface, async (stored) => {
      await pin(sandbox, { it: stored });
      sandbox.write("snapshot.json", toFileText(toStoredSnapshot(snapshotOf(sandbox, { it: stored }))));
      const project = open(sandbox);
      const surfaces = [
        approvedOf(project, project.config.servers[0]),
        readEntry(storedLock(project), "it").approved,
        readSnapshots([sandbox.path("snapshot.json")]).get("it").outcome.surface,
      ];
      expect(surfaces.map(({ digest }) => digest)).toEqual(Array(3).fill(Surface.fromStored(stored).digest));
      expect(await pin(sandbox, { it: stored })).toMatchObject({ writes: [], removals: [] });
    }),
    seeded(40),
  );
});
