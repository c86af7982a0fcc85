import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { toFileText } from "../../dist/base/canonical.js";
import { verifyProject } from "../../dist/project/verify.js";
import { toStoredSnapshot } from "../../dist/store/snapshot.js";
import { open, pin, snapshotOf, UNSTARTED } from "../support/projects.js";
import { Sandbox, tool } from "../support/sandbox.js";

const FAULTY_DISK = new URL("../support/faulty-disk.js", import.meta.url).href;
const BEFORE = { it: { tools: [tool("edited"), tool("gone"), tool("kept")] } };
const AFTER = { it: { tools: [tool("edited", { title: "Edited" }), tool("kept")] } };

function filesOf(sandbox) {
  const paths = readdirSync(sandbox.dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => `${parentPath}/${name}`.slice(sandbox.dir.length + 1));
  return Object.fromEntries(paths.map((path) => [path, sandbox.read(path)]));
}

async function pinned(surfaces) {
  const sandbox = new Sandbox();
  sandbox.configure({ it: UNSTARTED });
  sandbox.write("after.json", toFileText(toStoredSnapshot(snapshotOf(sandbox, AFTER))));
  await pin(sandbox, surfaces);
  return sandbox;
}

test.each([
  ["killed", "kill", "SIGKILL", /^$/],
  ["stopped by a full disk", "ENOSPC", 2, /^error: cannot write .*the disk is full.*\n$/],
  ["stopped by a disk that turns read-only", "EROFS", 2, /^error: cannot .*the disk is read-only\n$/],
])(
  "an update that is %s at any write loses nothing, is noticed, and can be run again",
  async (_how, FAULT, code, said) => {
    const [before, after] = [filesOf(await pinned(BEFORE)), filesOf(await pinned(AFTER))];
    let faults = 0;
    for (; ; faults++) {
      const sandbox = new Sandbox(before);
      const options = { nodeArgs: ["--import", FAULTY_DISK], env: { FAULT, FAULT_AT: String(faults + 1) } };
      const result = await sandbox.cli(["update", "--from", "after.json"], options);
      if (result.code === 0) break;
      expect(result).toEqual({ code, stdout: "", stderr: expect.stringMatching(said) });

      const left = filesOf(sandbox);
      for (const path of Object.keys(before)) expect([before[path], after[path]]).toContain(left[path]);
      const isAsIn = (state) => Object.keys(before).every((path) => left[path] === state[path]);
      expect(verifyProject(open(sandbox)).problems.length === 0).toBe(isAsIn(before) || isAsIn(after));

      await pin(sandbox, AFTER);
      expect(filesOf(sandbox)).toEqual(after);
    }
    expect(faults).toBeGreaterThanOrEqual(3);
  },
);

test("updates of different servers at once all reach the lock", async () => {
  const sandbox = new Sandbox();
  const names = ["a", "b", "c"];
  sandbox.configure(Object.fromEntries(names.map((name) => [name, UNSTARTED])));
  const tools = Array.from({ length: 100 }, (_, index) => tool(`t${index}`));
  const snapshot = snapshotOf(sandbox, Object.fromEntries(names.map((name) => [name, { tools }])));
  sandbox.write("snapshot.json", toStoredSnapshot(snapshot));
  await Promise.all(names.map((name) => sandbox.must(["update", name, "--from", "snapshot.json"])));
  expect(verifyProject(open(sandbox))).toEqual({ problems: [], warnings: [] });
});
