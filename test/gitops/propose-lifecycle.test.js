import { expect, test } from "vitest";
import { parse } from "yaml";
import { HostedRepository } from "../support/hosted.js";
import { tool } from "../support/workspace.js";

const APPROVED = [tool("read")];
const withTool = (name) => ({ files: [...APPROVED, tool(name)] });
const states = ({ pulls }) =>
  pulls.map(({ state, title }) => (title.startsWith("[superseded]") ? "superseded" : state));

async function proposed() {
  const repository = await HostedRepository.create({ files: APPROVED });
  await repository.propose(withTool("write"));
  return { repository, github: repository.github, pull: repository.github.pulls[0] };
}

test("the same drift again writes nothing, even after the base has moved on", async () => {
  const { repository, github, pull } = await proposed();
  const tip = github.git("rev-parse", pull.head.ref);
  repository.commit("Unrelated");
  repository.push();
  expect((await repository.propose(withTool("write"))).files).toMatchObject({ result: "waiting", url: pull.html_url });
  expect(github.writes()).toHaveLength(1);
  expect(github.git("rev-parse", pull.head.ref)).toBe(tip);
});

test("newer drift supersedes, and the superseded drift can come back on a branch of its own", async () => {
  const { repository, github, pull } = await proposed();
  const seen = { tip: github.git("rev-parse", pull.head.ref), body: pull.body };
  await repository.propose(withTool("delete"));
  expect(states(github)).toEqual(["superseded", "open"]);
  expect(github.commentsOn(1)).toMatchObject([{ body: expect.stringContaining("Superseded by #2") }]);
  await repository.propose(withTool("write"));
  expect(states(github)).toEqual(["superseded", "superseded", "open"]);
  expect(github.pulls[2].head.ref).toBe(`${pull.head.ref}-2`);
  expect({ tip: github.git("rev-parse", pull.head.ref), body: pull.body }).toEqual(seen);
});

test("one that a person closed stays closed, with or without its branch, and the lines in its body reject the drift", async () => {
  const { repository, github, pull } = await proposed();
  pull.state = "closed";
  github.git("branch", "-D", pull.head.ref);
  expect((await repository.propose(withTool("write"))).files.says).toContain("closed by a person");
  await repository.publish({ files: APPROVED }, parse(/```yaml\n([^`]+)```/.exec(pull.body)[1]).servers);
  expect((await repository.propose(withTool("write"))).files.says).toContain("listed under rejected");
  expect(github.branches()).toEqual(["main"]);
  expect((await repository.propose(withTool("delete"))).files.result).toBe("proposed");
});

test("one that was merged and then reverted does not suppress a new one", async () => {
  const { repository, github, pull } = await proposed();
  github.merge(pull);
  repository.pull();
  await repository.publish({ files: APPROVED });
  await repository.propose(withTool("write"));
  expect(github.pulls[1]).toMatchObject({ state: "open", head: { ref: `${pull.head.ref}-2` } });
});

test("a branch that a person pushed to is neither closed nor moved, even if the commit keeps our message", async () => {
  const { repository, github, pull } = await proposed();
  const tip = repository.pushTo(pull.head.ref, "--amend", "--no-edit");
  await repository.propose(withTool("delete"));
  expect(states(github)).toEqual(["open", "open"]);
  expect(github.git("rev-parse", pull.head.ref)).toBe(tip);
});

test("a failed probe closes nothing, and a revert gets one comment", async () => {
  const { repository, github } = await proposed();
  const failed = await repository.propose({ files: { error: { code: "timeout", message: "it said:\nno answer" } } });
  expect(failed.files.says).toContain("it said: no answer");
  await repository.propose({ files: { surface: { tools: APPROVED }, partial: true } });
  expect(github.comments).toEqual([]);
  await repository.propose({ files: APPROVED });
  await repository.propose({ files: APPROVED });
  expect(github.comments).toMatchObject([{ number: 1, body: expect.stringContaining("matches its baseline again") }]);
  expect(states(github)).toEqual(["open"]);
});

test("one whose definitions were approved another way is closed", async () => {
  const { repository, github } = await proposed();
  await repository.publish(withTool("write"));
  await repository.propose(withTool("write"));
  expect(states(github)).toEqual(["superseded"]);
});

test("a change of policy on the base gets a new one, which merges", async () => {
  const { repository, github } = await proposed();
  await repository.publish({ files: APPROVED }, { files: { onDrift: "block-tool" } });
  await repository.propose(withTool("write"));
  expect(states(github)).toEqual(["superseded", "open"]);
  github.merge(github.pulls[1]);
  expect(JSON.parse(github.git("show", "main:mcp-lock.json")).servers.files.onDrift).toBe("block-tool");
});

test("a server that differs on every run gets five branches and one more comment", async () => {
  const { repository, github } = await proposed();
  for (let run = 0; run < 5; run++) await repository.propose(withTool(`at_${run}`));
  expect((await repository.propose(withTool("at_last"))).files.says).toContain("give it masks");
  expect(github.branches()).toHaveLength(1 + 5);
  expect(states(github)).toEqual([...Array(4).fill("superseded"), "open"]);
  expect(github.commentsOn(5)).toHaveLength(1);
});

test("a fork's pull request under our branch name neither suppresses ours nor is closed", async () => {
  const { repository, github, pull } = await proposed();
  const branch = pull.head.ref;
  github.pulls = [];
  github.addPull({ branch, isFork: true });
  github.addPull({ branch, isFork: true }).state = "closed";
  await repository.propose(withTool("write"));
  expect(states(github)).toEqual(["open", "closed", "open"]);
});

test("a run that died between push and pull request is finished on the same branch, unless someone has pushed to it", async () => {
  const repository = await HostedRepository.create({ files: APPROVED, mail: APPROVED });
  const drift = { ...withTool("write"), mail: [tool("send")] };
  await repository.propose(drift, { onlyPush: true });
  const [, files, mail] = repository.github.branches();
  repository.pushTo(mail);
  repository.commit("Unrelated");
  repository.push();
  await repository.propose(drift, { job: repository.checkout() });
  expect(repository.github.pulls.map(({ head }) => head.ref)).toEqual([files, `${mail}-2`]);
});

test("only pushing, the same drift does nothing, and a merged branch does not suppress a new one", async () => {
  const repository = await HostedRepository.create({ files: APPROVED });
  const push = async () => (await repository.propose(withTool("write"), { onlyPush: true, job: repository })).files;
  expect([(await push()).result, (await push()).result]).toEqual(["proposed", "waiting"]);
  const [, branch] = repository.github.branches();
  repository.git("merge", "--quiet", `origin/${branch}`);
  await repository.publish({ files: APPROVED });
  expect((await push()).says).toBe(`pushed ${branch}-2`);
  expect(repository.github.requests).toEqual([]);
});

test("one that git cannot merge, because a neighbour became what another had been, is replaced by one that it can", async () => {
  const [was, is] = [
    [tool("list"), tool("read")],
    [tool("a_new_one"), tool("read", { description: "Reads more." })],
  ];
  const repository = await HostedRepository.create({ a: was, b: null, c: null });
  const { github } = repository;
  await repository.propose({ a: is, b: is, c: was });
  const [first, between, last] = github.pulls;
  for (const pull of [first, last]) github.merge(pull);
  expect(() => github.merge(between)).toThrow("merge-tree");
  await repository.propose({ b: is });
  expect(states(github)).toEqual(["closed", "superseded", "closed", "open"]);
  github.merge(github.pulls[3]);
  expect((await repository.propose({ b: is })).b.says).toBe("matches its baseline");
});
