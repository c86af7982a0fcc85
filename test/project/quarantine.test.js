import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { readRecords, toRecord } from "../../dist/enforcer/records.js";
import { setQuarantine } from "../../dist/project/quarantine.js";
import { stateInFolder } from "../../dist/store/state.js";
import { open, pin } from "../support/projects.js";
import { Sandbox, tool } from "../support/sandbox.js";

const CONFIG = "\ufeff# Ours\r\nversion: 1\r\nservers:\r\n    it:\r\n        command: a # why\r\n";

async function heldIn(stateFolder) {
  const sandbox = new Sandbox({ "mcp-baseline.yaml": CONFIG });
  await pin(sandbox, { it: { tools: [tool("a")] } });
  const state = stateInFolder(sandbox.path(stateFolder));
  state.write("drift", "it", toRecord({ entry: "e", observed: "o", view: "v", hold: true }));
  state.write("pins", "it", toRecord({ surface: {} }));
  const records = () => Object.entries(readRecords(state, "it")).flatMap(([kind, record]) => (record ? [kind] : []));
  return { sandbox, records };
}

test("quarantine reaches the lock, and release restores both files, lifts holds and is audited", async () => {
  const { sandbox, records } = await heldIn(".mcp-baseline");
  const lock = sandbox.read("mcp-lock.json");
  await sandbox.must(["quarantine", "it", "--reason", "Odd: see #12"]);
  expect(sandbox.json("mcp-lock.json").servers.it.quarantined).toBe("Odd: see #12");

  await sandbox.must(["release", "it"]);
  expect(["mcp-baseline.yaml", "mcp-lock.json"].map(sandbox.read)).toEqual([CONFIG, lock]);
  expect(records()).toEqual(["pin"]);
  expect(sandbox.jsonLines(".mcp-baseline/audit.jsonl")).toMatchObject([{ event: "release", server: "it" }]);
});

test("release says so when it lifts a quarantine that only the lock still had", async () => {
  const { sandbox } = await heldIn("elsewhere");
  await setQuarantine(open(sandbox), "it", "Odd");
  sandbox.write("mcp-baseline.yaml", CONFIG);
  const { stdout, stderr } = await sandbox.must(["release", "it"]);
  expect([stdout, stderr]).toEqual([
    "it is no longer quarantined.\n",
    expect.stringContaining("merge mcp-lock.json to"),
  ]);
});

test("release --local needs no config, drops a pin when asked, and leaves a quarantine in the lock", async () => {
  const { sandbox, records } = await heldIn("state");
  await setQuarantine(open(sandbox), "it", "Odd");
  rmSync(sandbox.path("mcp-baseline.yaml"));
  const { stderr } = await sandbox.must(["release", "it", "--local", "--pin", "--state-dir", "state"]);
  expect([records(), stderr]).toEqual([[], expect.stringContaining("The lock still quarantines it")]);
  expect(sandbox.json("mcp-lock.json").servers.it.quarantined).toBe("Odd");
});

test.each([
  [["other", "--local"], 'has no server "other"'],
  [["it", "--lock", "elsewhere/mcp-lock.json"], "add --local"],
])("release %j is refused, and lifts nothing", async (args, message) => {
  const { sandbox, records } = await heldIn(".mcp-baseline");
  expect(await sandbox.cli(["release", ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(records()).toEqual(["drift", "pin"]);
});

test("a broken baseline does not stand in the way of a quarantine", async () => {
  const { sandbox } = await heldIn(".mcp-baseline");
  const entry = sandbox.json("mcp-lock.json").servers.it;
  sandbox.write("baselines/it/tools/a.json", "{");
  await setQuarantine(open(sandbox), "it", "Odd");
  expect(sandbox.json("mcp-lock.json").servers.it).toEqual({ ...entry, quarantined: "Odd" });
});
