import { expect, test } from "vitest";
import { Repository, snapshotOf, unstarted } from "../support/hosted.js";
import { tool } from "../support/workspace.js";

const APPROVED = [tool("read")];
const REWORDED = [tool("read", { description: "Reads more." })];

async function diff(repository, ...args) {
  const { code, stdout, stderr } = await repository.cli(["diff", ...args, "--format", "json"]);
  const { servers, problems } = JSON.parse(stdout);
  const found = servers.map(({ name, status, changes }) => [name, [status, ...changes.map(({ id }) => id)]]);
  return { code, stderr, problems, ...Object.fromEntries(found) };
}

test("HEAD is compared with the work tree: definitions, commands, policy, checks and the gateway", async () => {
  const repository = new Repository();
  const names = ["same", "text", "moved", "policy", "muted", "held", "gone"];
  await repository.approve(Object.fromEntries(names.map((name) => [name, APPROVED])));
  const servers = {
    same: { ...unstarted("same"), recheck: "1m" },
    text: unstarted("text"),
    moved: { command: "another" },
    policy: { ...unstarted("policy"), mode: "audit" },
    muted: { ...unstarted("muted"), probe: "manual" },
    held: { ...unstarted("held"), quarantined: "Suspect" },
    fresh: unstarted("fresh"),
  };
  repository.configure(servers, { gateway: { tokens: [{ name: "ops", role: "developer", secret: "${OPS_TOKEN}" }] } });
  await repository.pin({ text: REWORDED, fresh: [tool("send")] });
  expect(await diff(repository)).toEqual({
    code: 0,
    stderr: "To approve these changes, commit them.\n",
    same: ["verified"],
    text: ["changed", "description-changed"],
    moved: ["changed", "command-changed"],
    policy: ["changed", "policy-changed"],
    muted: ["changed", "policy-changed"],
    held: ["changed", "quarantine-added"],
    gone: ["changed", "server-removed"],
    fresh: ["pending", "server-added", "tool-added"],
    "(project)": ["changed", "gateway-changed"],
  });
});

test("revisions and ranges are read from git, one without a config is empty, and only --fail-on fails", async () => {
  const repository = new Repository();
  const empty = repository.commit("Start");
  repository.git("branch", "old", await repository.approve({ files: APPROVED }));
  await repository.approve({ files: REWORDED });
  repository.write("mcp-baseline.yaml", "not: [read");
  expect(await diff(repository, empty, "old")).toMatchObject({
    code: 0,
    files: ["pending", "server-added", "tool-added"],
  });
  expect(await diff(repository, "old..", "--fail-on", "medium")).toMatchObject({ code: 1 });
  expect(await repository.cli(["diff", "old", "main", "--fail-on", "high", "--format", "junit"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/failures="0"[^]*has a changed description/),
  });
  expect(await diff(repository, "main...old")).toMatchObject({ files: ["verified"] });
  expect(await repository.cli(["diff", "old", "nothing"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no revision "nothing"'),
  });
});

test("a lock that was edited by hand, or a broken baseline, never reads as no change", async () => {
  const repository = new Repository();
  await repository.approve({ files: APPROVED, mail: APPROVED });
  repository.write("mcp-lock.json", repository.read("mcp-lock.json").replace("files-server", "another"));
  repository.write("baselines/mail/tools/read.json", "{");
  expect(await diff(repository, "--fail-on", "critical")).toMatchObject({
    code: 1,
    problems: [expect.stringContaining("does not match the config and the baselines for files")],
    mail: ["unreachable"],
  });
  repository.commit("Land the edit");
  await repository.pin({ mail: APPROVED });
  expect((await diff(repository)).stderr).toContain("the lock of HEAD does not match");
});

test("a revision as Windows saves it is no change", async () => {
  const repository = new Repository();
  await repository.approve({ files: APPROVED });
  for (const file of ["mcp-baseline.yaml", "mcp-lock.json", "baselines/files/tools/read.json"])
    repository.write(file, `\ufeff${repository.read(file).replaceAll("\n", "\r\n")}`);
  repository.commit("Save on Windows");
  expect(await diff(repository, "HEAD~1", "HEAD")).toEqual({ code: 0, stderr: "", files: ["verified"] });
});

test("a snapshot is compared with the baselines, of a quarantined server too, and the printed command approves what it can", async () => {
  const twins = { surface: { tools: [...APPROVED, ...REWORDED] }, duplicates: [{ kind: "tool", name: "read" }] };
  const repository = new Repository({ "snapshot.json": snapshotOf({ files: REWORDED, held: REWORDED, twins }) });
  await repository.approve({ files: APPROVED, held: APPROVED, twins: APPROVED }, { held: { quarantined: "Suspect" } });
  const { stderr, ...found } = await diff(repository, "--from", "snapshot.json");
  expect(found).toEqual({
    code: 0,
    files: ["changed", "description-changed"],
    held: ["changed", "description-changed"],
    twins: ["changed", "duplicate-name", "description-changed"],
  });
  await repository.must(/mcp-baseline (.*)/.exec(stderr)[1].split(" "));
  expect(repository.json("baselines/files/tools/read.json").description).toBe("Reads more.");
  expect(repository.json("baselines/held/tools/read.json").description).toBe("Does read.");
});

test.each([["check"], ["diff"]])("%s places a SARIF result about no one file at the config in use", async (command) => {
  const repository = new Repository({
    "ops/mcp.yaml": "version: 1\nservers: { files: { command: x, probe: manual } }",
  });
  const { stdout } = await repository.cli([command, "--config", "ops/mcp.yaml", "--format", "sarif"]);
  const problem = JSON.parse(stdout).runs[0].results.find(({ ruleId }) => ruleId === "project-problem");
  expect(problem.locations[0].physicalLocation.artifactLocation.uri).toBe("ops/mcp.yaml");
});
