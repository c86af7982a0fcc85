import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planApproval } from "../../dist/project/approval.js";
import { storedLock } from "../../dist/project/project.js";
import { verifyProject } from "../../dist/project/verify.js";
import { readEntry } from "../../dist/store/lock.js";
import { readSnapshots } from "../../dist/store/snapshot.js";
import { open } from "../support/projects.js";
import { ROOT, Sandbox } from "../support/sandbox.js";

function frozen() {
  const sandbox = new Sandbox();
  cpSync(join(ROOT, "test/fixtures/release-0.1"), sandbox.dir, { recursive: true });
  return { sandbox, project: open(sandbox) };
}

test("a repository written by release 0.1 verifies", () => {
  expect(verifyProject(frozen().project)).toEqual({ problems: [], warnings: [] });
});

test("the runtime reads every entry of its lock", () => {
  const lock = storedLock(frozen().project);
  const sizes = Object.keys(lock.servers).map((name) => {
    const { approved, settings } = readEntry(lock, name);
    return [name, settings.onDrift, approved?.definitions.length];
  });
  expect(sizes).toEqual([
    ["files", "block-tool", 7],
    ["held", "block-tool", undefined],
    ["new", "block-tool", undefined],
    ["tracker", "block-tool", 4],
  ]);
});

test("approving its snapshot gives the same bytes in the same files", () => {
  const { sandbox, project } = frozen();
  const { pinned, writes, removals } = planApproval(project, readSnapshots([sandbox.path("snapshot.json")]));
  expect([[...pinned.keys()], writes, removals]).toEqual([["files", "tracker"], [], []]);
});
