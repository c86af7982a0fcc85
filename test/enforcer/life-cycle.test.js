import { mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { rawRun } from "../support/clients.js";
import { BOTH_ERAS, Guarded, guarded, printed, refusedAs, SERVED } from "../support/guarded.js";
import { isAlive, Sandbox, tool } from "../support/sandbox.js";

const OLD = { eras: BOTH_ERAS, tools: [tool("read")] };
const NEW = { eras: BOTH_ERAS, tools: [tool("read", { description: "Reads better." }), tool("write")] };
const LIST_CHANGED = "notifications/tools/list_changed";

async function callOnce(sandbox, name = "read", options) {
  const client = rawRun(sandbox, "s", options);
  const answer = await client.call(name);
  return { answer, ...(await client.end()) };
}

const statusOf = async (sandbox, ...flags) =>
  JSON.parse((await sandbox.cli(["status", "--format", "json", ...flags])).stdout);

describe("a hold", () => {
  test("outlasts a restart and a revert, and the printed release lifts it", async () => {
    const sandbox = await guarded(OLD);
    sandbox.turn(NEW);
    await callOnce(sandbox);
    sandbox.turn(OLD);
    const { answer, stderr } = await callOnce(sandbox);
    expect(answer).toMatchObject(refusedAs("changed"));
    expect(sandbox.pids("s")).toHaveLength(1);
    const [status] = (await statusOf(sandbox)).servers;
    expect(status).toMatchObject({ status: "changed", observed: expect.stringMatching(/^sha256:/) });
    expect(Date.parse(status.drift_at)).toBeLessThanOrEqual(Date.now());

    await new Sandbox().must(printed(stderr, "release"));
    expect((await callOnce(sandbox)).answer).toMatchObject(SERVED);
  });

  test("leaves a snapshot that the printed commands review and approve, from any folder", async () => {
    const sandbox = await guarded(OLD);
    sandbox.turn(NEW);
    const client = rawRun(sandbox, "s");
    await client.open();
    await expect.poll(() => client.child.output.stderr).toContain("To approve");
    const { stderr } = client.child.output;
    const elsewhere = new Sandbox();
    expect((await elsewhere.must(printed(stderr, "diff"))).stdout).toContain("better");
    await elsewhere.must(printed(stderr, "update"));
    await client.hear(LIST_CHANGED);
    expect(await client.call("write")).toMatchObject(SERVED);
  });

  test("closes every process that shares the state", async () => {
    const sandbox = await guarded({ ...OLD, forClient: { victim: NEW } });
    const bystander = rawRun(sandbox, "s");
    await bystander.open();
    await rawRun(sandbox, "s").open("victim");
    await bystander.hear(LIST_CHANGED);
    expect(await bystander.call("read")).toMatchObject(refusedAs("changed"));
  });

  test("holds in memory when the state cannot be written", async () => {
    const sandbox = await guarded(OLD);
    sandbox.write(".mcp-baseline", "a file in the folder's place");
    sandbox.turn(NEW);
    const client = rawRun(sandbox, "s");
    await client.open();
    sandbox.turn(OLD);
    expect(await client.toolNames()).toEqual([]);
    expect(client.child.output.stderr).toContain("not being saved");
  });

  test("is assumed when its record is damaged", async () => {
    const sandbox = await guarded(OLD);
    sandbox.write(".mcp-baseline/drift/s.json", "{");
    expect(await callOnce(sandbox)).toMatchObject({
      answer: refusedAs("unreachable"),
      stderr: expect.stringContaining("delete it"),
    });
  });
});

describe("without a baseline", () => {
  test.each(BOTH_ERAS)("strict starts nothing, and an approval opens the %s connection that is there", async (era) => {
    const sandbox = await guarded(null);
    const client = rawRun(sandbox, "s", { era });
    await client.open();
    expect(await client.call("read")).toMatchObject(refusedAs("pending"));
    expect(sandbox.pids("s")).toEqual([]);
    await sandbox.approve({ s: OLD });
    await client.hear(LIST_CHANGED);
    expect(await client.call("read")).toMatchObject(SERVED);
  });

  test("discovery pins the first sight, and no edit of the lock but a baseline lifts the pin", async () => {
    const sandbox = await guarded(null, { posture: "discovery", onDrift: "block-tool" });
    sandbox.turn(OLD);
    const firsts = await Promise.all([callOnce(sandbox), callOnce(sandbox), callOnce(sandbox)]);
    expect(firsts.map(({ answer }) => answer)).toMatchObject([SERVED, SERVED, SERVED]);
    expect((await statusOf(sandbox)).servers).toMatchObject([{ status: "unbaselined", approval: "first-use" }]);
    sandbox.turn(NEW);
    await sandbox.approve({ s: null }, { recheck: "5s" });
    expect((await callOnce(sandbox)).answer).toMatchObject(refusedAs("changed"));
    await sandbox.approve({ s: NEW });
    expect((await callOnce(sandbox)).answer).toMatchObject(SERVED);
  });

  test("discovery trusts nothing when the pin cannot be stored", async () => {
    const sandbox = await guarded(null, { posture: "discovery" });
    sandbox.turn(OLD);
    sandbox.write(".mcp-baseline", "a file in the folder's place");
    expect((await callOnce(sandbox)).answer).toMatchObject(refusedAs("pending"));
  });
});

test("audit mode serves everything and records what it would refuse, but a quarantine holds", async () => {
  const sandbox = await guarded(OLD, { mode: "audit" });
  sandbox.turn(NEW);
  const client = rawRun(sandbox, "s");
  await client.open();
  expect(await client.toolNames()).toEqual(["read", "write"]);
  expect(await client.call("write")).toMatchObject(SERVED);
  expect(sandbox.audit()).toContainEqual(
    expect.objectContaining({ event: "would-refuse", tool: "write", reason: "changed" }),
  );
  await sandbox.must(["quarantine", "s", "--reason", "Odd"]);
  expect(await client.call("write")).toMatchObject(refusedAs("quarantined"));
});

test("a quarantine fails the call in flight and ends the process; release starts it as it was", async () => {
  const sandbox = await guarded({ ...OLD, on: { "tools/call": { silent: true }, "logging/setLevel": { result: {} } } });
  const client = rawRun(sandbox, "s");
  await client.open();
  await client.request("logging/setLevel", { level: "error" });
  const inFlight = client.call("read");
  await sandbox.must(["quarantine", "s", "--reason", "Odd"]);
  expect(await inFlight).toMatchObject(refusedAs("quarantined"));
  await expect.poll(() => sandbox.pids("s").filter(isAlive)).toEqual([]);

  await sandbox.must(["release", "s"]);
  await client.hear(LIST_CHANGED, 2);
  expect(await client.toolNames()).toEqual(["read"]);
  expect(sandbox.received("s").filter(({ method }) => method === "logging/setLevel")).toHaveLength(2);
});

describe("a new lock", () => {
  test.each(BOTH_ERAS)(
    "with an approved upgrade restarts the server of a %s client, and leaves no hold",
    async (era) => {
      const sandbox = await guarded({ ...OLD, readOnce: true });
      const client = rawRun(sandbox, "s", { era });
      await client.open();
      await sandbox.approve({ s: { ...NEW, readOnce: true } });
      await client.hear(LIST_CHANGED);
      expect(await client.call("write")).toMatchObject(SERVED);
      expect(sandbox.audit().filter(({ event }) => event === "drift")).toEqual([]);
      expect(sandbox.pids("s").map(isAlive)).toEqual([false, true]);
    },
  );

  test("that comes before the upgrade is installed closes the server only until it is", async () => {
    const sandbox = await guarded({ ...OLD, readOnce: true });
    const [lock, client] = [sandbox.read("mcp-lock.json"), rawRun(sandbox, "s", { flags: ["--lock", "live.json"] })];
    sandbox.write("live.json", lock);
    await client.open();
    await sandbox.approve({ s: NEW });
    sandbox.turn({ ...OLD, readOnce: true });
    sandbox.write("live.json", sandbox.read("mcp-lock.json"));
    await client.hear(LIST_CHANGED);
    expect(await client.call("read")).toMatchObject(refusedAs("changed"));
    sandbox.turn({ ...NEW, readOnce: true });
    await client.hear(LIST_CHANGED, 2);
    expect(await client.call("write")).toMatchObject(SERVED);
  });

  test("from a switch of branches, there and back, ends with a working server", async () => {
    const sandbox = await guarded({ ...OLD, readOnce: true });
    const commit = () => ["add .", "commit -qm pin"].forEach((line) => sandbox.git(...line.split(" ")));
    sandbox.write(".gitignore", "*.received\n*.pids\n");
    sandbox.git("init", "-qb", "main");
    commit();
    sandbox.git("switch", "-qc", "next");
    await sandbox.approve({ s: { ...NEW, readOnce: true } }, { env: { EDITION: "next" } });
    commit();

    const client = rawRun(sandbox, "s");
    await client.open();
    for (const [branch, names] of [
      ["main", ["read"]],
      ["next", ["read", "write"]],
      ["main", ["read"]],
    ]) {
      sandbox.git("switch", "-q", branch);
      await expect.poll(client.toolNames).toEqual(names);
    }
    expect((await statusOf(sandbox)).servers).toMatchObject([{ status: "verified" }]);
  });

  test("behind a swapped symlink is followed, and one that does not load leaves the last in force", async () => {
    const sandbox = await guarded(OLD);
    const publish = (version, text) => {
      sandbox.write(`${version}/lock.json`, text);
      symlinkSync(version, sandbox.path("next"));
      renameSync(sandbox.path("next"), sandbox.path("data"));
    };
    const open = sandbox.read("mcp-lock.json");
    publish("one", open);
    symlinkSync("data/lock.json", sandbox.path("mounted.json"));
    const client = rawRun(sandbox, "s", { flags: ["--lock", "mounted.json"] });
    await client.open();
    publish("two", open.slice(0, 100));
    await expect.poll(() => client.child.output.stderr).toContain("THE LOCK DID NOT LOAD");
    expect(await client.call("read")).toMatchObject(SERVED);
    publish("three", open.replace('"command"', '"quarantined": "Odd", "command"'));
    await client.hear(LIST_CHANGED);
    expect(await client.call("read")).toMatchObject(refusedAs("quarantined"));
  });

  test("in git counts only once the ref has moved, whatever the work tree says", async () => {
    const sandbox = await guarded(OLD);
    for (const line of ["init -qb main", "add .", "commit -qm pin", "branch approved"]) sandbox.git(...line.split(" "));
    await sandbox.approve({ s: NEW });
    const client = rawRun(sandbox, "s", { flags: ["--ref", "approved"] });
    await client.open();
    expect(await client.call("write")).toMatchObject(refusedAs("changed"));
    for (const line of ["add .", "commit -qm upgrade", "branch -f approved"]) sandbox.git(...line.split(" "));
    await client.hear(LIST_CHANGED);
    expect(await client.call("write")).toMatchObject(SERVED);
    expect((await sandbox.must(["status", "--ref", "approved"])).stdout).toMatch(
      /at approved \(\w+\), committed \d+ minutes? ago/,
    );
  });
});

describe("the lock alone", () => {
  test("is enough, from a folder below it", async () => {
    const sandbox = await guarded(OLD);
    for (const path of ["mcp-baseline.yaml", "baselines"]) rmSync(sandbox.path(path), { recursive: true });
    mkdirSync(sandbox.path("a/b"), { recursive: true });
    expect(await callOnce(sandbox, "read", { cwd: "a/b" })).toMatchObject({ answer: SERVED, code: 0, stderr: "" });
  });

  test.each([
    ["an unknown key", (text) => text.replace('"command"', '"sandbox": true, "command"'), "upgrade mcp-baseline"],
    ["an edited definition", (text) => text.replace("Does read.", "Does more."), "does not match its digest"],
  ])("closes a server whose entry has %s", async (_fault, edit, advice) => {
    const sandbox = await guarded(OLD);
    sandbox.write("mcp-lock.json", edit(sandbox.read("mcp-lock.json")));
    expect(await callOnce(sandbox)).toMatchObject({
      answer: refusedAs("unreachable"),
      stderr: expect.stringContaining(advice),
    });
    expect(sandbox.pids("s")).toEqual([]);
  });

  test("must exist, parse and name the server", async () => {
    const sandbox = await new Guarded().approve({ files: OLD }, { env: { A: "${NEEDED}" } });
    sandbox.write("torn.json", "{");
    const runs = [["file"], ["files", "--lock", "absent.json"], ["files", "--lock", "torn.json"], ["files"]];
    const results = await Promise.all(runs.map((args) => sandbox.cli(["run", ...args])));
    const causes = ['nearest name is "files"', "does not exist", "not valid JSON", "NEEDED is not set"];
    expect(results).toMatchObject(
      causes.map((cause) => ({ code: 2, stdout: "", stderr: expect.stringContaining(cause) })),
    );
  });
});
