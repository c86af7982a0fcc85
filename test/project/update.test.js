import { mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { planApproval } from "../../dist/project/approval.js";
import { verifyProject } from "../../dist/project/verify.js";
import { open, pin, snapshotOf, UNSTARTED } from "../support/projects.js";
import { Sandbox, tool } from "../support/sandbox.js";

const toolsNamed = (...names) => ({ tools: names.map((name) => tool(name)) });
const lockedTools = (sandbox, name) => sandbox.json("mcp-lock.json").servers[name].surface?.tools.map((it) => it.name);

async function pinned(settings) {
  const sandbox = new Sandbox();
  sandbox.configure({ one: { ...UNSTARTED, ...settings }, two: UNSTARTED });
  await pin(sandbox, { one: toolsNamed("a", "b"), two: toolsNamed("c") });
  return sandbox;
}

describe("files", () => {
  test("unchanged ones are left alone, those of definitions that are gone are removed, and strangers stay", async () => {
    const sandbox = await pinned();
    sandbox.write("baselines/one/tools/NOTES.md", "Ours.");
    const { ino } = statSync(sandbox.path("baselines/one/tools/a.json"));
    await pin(sandbox, { one: toolsNamed("a") });
    expect(readdirSync(sandbox.path("baselines/one/tools"))).toEqual(["NOTES.md", "a.json"]);
    expect(statSync(sandbox.path("baselines/one/tools/a.json")).ino).toBe(ino);
  });

  test("any name is stored in one safe file of its own", async () => {
    const sandbox = await pinned();
    const names = ["../x", "CON", "nul.txt", "A", "a", "x".repeat(300), "", ".", "a b", "é", "e\u0301", "-rf", "a."];
    await pin(sandbox, { one: toolsNamed(...names) });
    const files = readdirSync(sandbox.path("baselines/one/tools"));
    expect(new Set(files.map((file) => file.toLowerCase())).size).toBe(names.length);
    expect(files.filter((file) => !/^[\w+][\w+-]{0,79}\.json$/.test(file) || /^(con|nul)\./i.test(file))).toEqual([]);
    expect(verifyProject(open(sandbox)).problems).toEqual([]);
  });

  test("invisible characters are escaped, other scripts stay readable, and keys are in canonical order", async () => {
    const sandbox = await pinned();
    await pin(sandbox, { one: { prompts: [{ name: "p", 9: "読む\u200b\u{e0041}", 10: 1 }] } });
    expect(sandbox.read("baselines/one/prompts/p.json")).toBe(
      '{\n  "10": 1,\n  "9": "読む\\u200b\\udb40\\udc41",\n  "name": "p"\n}\n',
    );
  });

  test("a lock entry holds only what differs from the defaults, and a server without a baseline has one too", async () => {
    const sandbox = new Sandbox();
    const settings = { recheck: "1m", mode: "audit", probe: "manual", env: { A: "${A}" } };
    sandbox.configure({ one: { ...UNSTARTED, ...settings } });
    await pin(sandbox, {});
    expect(sandbox.json("mcp-lock.json").servers).toEqual({ one: { ...UNSTARTED, mode: "audit", env: { A: "${A}" } } });
  });

  test.each(["baselines", "baselines/one", "baselines/one/tools", "baselines/one/tools/a.json", "mcp-lock.json"])(
    "a symlink at %s is not followed",
    async (path) => {
      const sandbox = await pinned();
      const elsewhere = new Sandbox({ "file.json": "{}" });
      rmSync(sandbox.path(path), { recursive: true });
      symlinkSync(path.endsWith(".json") ? elsewhere.path("file.json") : elsewhere.dir, sandbox.path(path));
      const failure = await pin(sandbox, { one: toolsNamed("a") }).then(
        ({ refused }) => refused.get("one"),
        (error) => error,
      );
      expect(failure.message).toContain("is a symbolic link");
      expect([readdirSync(elsewhere.dir), elsewhere.read("file.json")]).toEqual([["file.json"], "{}"]);
    },
  );
});

describe("pruning", () => {
  test("a partial server keeps absent tools until it is pruned, and a partial snapshot never removes any", async () => {
    const sandbox = await pinned({ partial: true });
    await pin(sandbox, { one: toolsNamed("a") });
    await pin(sandbox, { one: toolsNamed("a") }, { partial: true, prune: true });
    expect(lockedTools(sandbox, "one")).toEqual(["a", "b"]);
    await pin(sandbox, { one: toolsNamed("a") }, { prune: true });
    expect(lockedTools(sandbox, "one")).toEqual(["a"]);
  });

  test("the baseline of a removed server is warned of until everything is pruned, and other folders stay", async () => {
    const sandbox = await pinned();
    mkdirSync(sandbox.path("baselines/notes"));
    sandbox.configure({ one: UNSTARTED });
    await pin(sandbox, {});
    expect(verifyProject(open(sandbox)).warnings).toEqual([expect.stringMatching(/baselines\/two; delete/)]);
    sandbox.write("seen.json", {
      snapshotVersion: 1,
      servers: { one: { probed: { ...UNSTARTED, args: [] }, surface: {} } },
    });
    await sandbox.must(["update", "one", "--prune", "--from", "seen.json"]);
    expect(sandbox.exists("baselines/two")).toBe(true);
    await sandbox.must(["update", "--prune", "--from", "seen.json"]);
    expect(readdirSync(sandbox.path("baselines"))).toEqual(["notes", "one"]);
  });
});

describe("a broken baseline", () => {
  test("is replaced", async () => {
    const sandbox = await pinned();
    sandbox.write("baselines/one/tools/a.json", "<<<<<<< ours");
    await pin(sandbox, { one: toolsNamed("a") });
    expect(verifyProject(open(sandbox)).problems).toEqual([]);
  });

  test("is not replaced by a part of it, keeps its lock entry, and holds up no other server", async () => {
    const sandbox = await pinned({ partial: true });
    sandbox.write("baselines/one/tools/a.json", "{");
    const { refused } = await pin(sandbox, { one: toolsNamed("a"), two: toolsNamed("d") });
    expect(refused.get("one").message).toMatch(/a\.json is not valid JSON.*update one --prune/);
    expect([lockedTools(sandbox, "one"), lockedTools(sandbox, "two")]).toEqual([["a", "b"], ["d"]]);
  });
});

test("a plan for a pull request changes no other entry of a lock that is out of date, and writes the lock last", async () => {
  const sandbox = await pinned();
  const { two } = sandbox.json("mcp-lock.json").servers;
  sandbox.configure({ one: UNSTARTED, two: { ...UNSTARTED, mode: "audit" } });
  const { writes } = planApproval(open(sandbox), snapshotOf(sandbox, { one: toolsNamed("z") }), {
    onlyTheirEntries: true,
  });
  expect(JSON.parse(writes.at(-1).text).servers).toEqual({
    one: expect.objectContaining({ surface: toolsNamed("z") }),
    two,
  });
});

describe("the command", () => {
  test("pins the servers that it can, says why not the others, and exits 2", async () => {
    const sandbox = new Sandbox();
    sandbox.configure({
      absent: { command: "no-such-program" },
      held: { ...UNSTARTED, quarantined: "Odd" },
      sound: sandbox.script("sound", { tools: [tool("a"), tool("a")] }),
      twins: sandbox.script("twins", { tools: [tool("a"), tool("a", { title: "Other" })] }),
    });
    const { code, stdout, stderr } = await sandbox.cli(["update"]);
    expect([code, stdout]).toEqual([2, expect.stringContaining("sound")]);
    expect(stderr).toMatch(
      /held is quarantined[^]*absent was not pinned: command not found[^]*twins was not pinned: .*one name/,
    );
    expect(readdirSync(sandbox.path("baselines"))).toEqual(["sound"]);
  });

  test("carries --config into the command that replaces a broken snapshot", async () => {
    const sandbox = new Sandbox({ "other.yaml": "version: 1\nservers: { one: { command: a } }", "seen.json": "{}" });
    const { code, stderr } = await sandbox.cli(["update", "--from", "seen.json", "--config", "other.yaml"]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("check --save snapshot.json --config other.yaml")]);
  });

  test("takes from a snapshot only servers that the config has, launched as the config says", async () => {
    const sandbox = await pinned();
    const entry = (command) => ({ probed: { command, args: [] }, surface: toolsNamed("new") });
    const servers = { one: entry(UNSTARTED.command), two: entry("other"), "../three": entry("x") };
    sandbox.write("snapshot.json", { snapshotVersion: 1, servers });
    const { code, stderr } = await sandbox.cli(["update", "--from", "snapshot.json"]);
    expect([code, stderr]).toEqual([
      2,
      expect.stringMatching(/no server \.\.\/three[^]*two was not pinned.*another command/),
    ]);
    expect([lockedTools(sandbox, "one"), lockedTools(sandbox, "two")]).toEqual([["new"], ["c"]]);
    expect(readdirSync(sandbox.dir).concat(readdirSync(sandbox.path("baselines")))).not.toContain("three");
  });
});
