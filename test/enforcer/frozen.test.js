// Runtime state that release 0.1 wrote. A release that overlooked a record would fail open, or cry wolf.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rawRun } from "../support/clients.js";
import { refusedAs, SERVED } from "../support/guarded.js";
import { ROOT, Workspace, SCRIPTED_SERVER, tool } from "../support/workspace.js";

const STATE = ["--state-dir", "state"];

function frozen() {
  const workspace = new Workspace();
  cpSync(join(ROOT, "test/fixtures/release-0.1/runtime"), workspace.dir, { recursive: true });
  workspace.env.SERVER = SCRIPTED_SERVER;
  return workspace;
}

async function answerOf(server, description, flags) {
  const workspace = frozen();
  workspace.script(server, { tools: [tool("read", { description })] });
  const client = rawRun(workspace, server, { flags });
  await client.open();
  return client.call("read");
}

test.each([
  ["a hold closes a server that has reverted", "held", "First.", refusedAs("changed"), SERVED],
  ["a first-use pin closes a server that has changed", "pinned", "Second.", refusedAs("changed"), SERVED],
  ["a first-use pin admits what it pinned", "pinned", "First.", SERVED, SERVED],
  ["a local approval admits what the lock does not", "approved", "Second.", SERVED, refusedAs("changed")],
  ["a local quarantine closes a sound server", "quarantined", "First.", refusedAs("quarantined"), SERVED],
])("%s", async (_behaviour, server, description, withState, without) => {
  const answers = await Promise.all([STATE, []].map((flags) => answerOf(server, description, flags)));
  expect(answers).toMatchObject([withState, without]);
});

test("status reads every record, and diff the snapshot of the drift", async () => {
  const workspace = frozen();
  const { stdout } = await workspace.cli(["status", "--format", "json", ...STATE]);
  expect(JSON.parse(stdout).servers).toMatchObject([
    { name: "approved", status: "verified", approval: "local-approval" },
    { name: "held", status: "changed", drift_at: workspace.json("state/drift/held.json").at },
    { name: "pinned", status: "unbaselined", approval: "first-use" },
    { name: "quarantined", status: "quarantined", message: expect.stringContaining("Under investigation") },
  ]);
  expect((await workspace.must(["diff", "--from", "state/snapshots/held.json"])).stdout).toContain("Second");
});
