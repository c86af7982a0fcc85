import { expect, test } from "vitest";
import { HostedRepository } from "../support/hosted.js";
import { tool } from "../support/workspace.js";
import { runAction } from "../support/workflow-runner.js";

const APPROVED = { files: [tool("read")], mail: [tool("send")] };
const GROWN = { ...APPROVED, files: [tool("read"), tool("write")] };

/** A pull request from the branch that is checked out, whose base has moved on since. */
async function withPull() {
  const repository = await HostedRepository.create(APPROVED);
  const { github } = repository;
  const base = repository.git("rev-parse", "HEAD");
  await repository.publish({ ...APPROVED, mail: [tool("send"), tool("forward")] });
  repository.git("checkout", "--quiet", "-b", "topic", base);
  const pull = github.addPull({ branch: "topic" });
  const review = ({ event = "pull_request", ...inputs } = {}) => {
    repository.push("topic");
    github.tryMerge(pull);
    const payload = {
      pull_request: { number: 1, base: { sha: base }, head: { sha: github.git("rev-parse", "topic") } },
    };
    const job = repository.checkout(event === "pull_request" ? "refs/pull/1/merge" : "refs/heads/main");
    return runAction(job, { command: "review", ...inputs }, { github, event, payload });
  };
  return { repository, github, review };
}

test("one comment follows the pull request, and one that approves nothing gets none", async () => {
  const { repository, github, review } = await withPull();
  repository.commit("Unrelated");
  expect(await review()).toMatchObject({ code: 0, summary: expect.stringContaining("No changes") });
  expect(github.comments).toEqual([]);

  await repository.approve(GROWN);
  expect(await review()).toMatchObject({ code: 0, outputs: { status: "ok" } });
  expect(github.comments).toMatchObject([{ body: expect.stringContaining("`write` is a new tool") }]);
  expect(github.comments[0].body).not.toContain("forward");

  repository.write("mcp-baseline.yaml", "servers: [");
  repository.commit("Break the config");
  expect(await review()).toMatchObject({ code: 1, outputs: { status: "needs-review" } });
  expect(github.comments).toMatchObject([{ body: expect.stringContaining("the config has mistakes") }]);
});

test("with a fork's token the summary shows a new command, which fails verify and is not started", async () => {
  const { repository, github, review } = await withPull();
  github.permissions = { contents: "read", pullRequests: "read" };
  await repository.approve({ files: null, mail: null }, { files: repository.script("files", {}) });
  repository.git("add", "--force", "files.script.json");
  repository.commit("Add the script");
  const { code, summary, log } = await review();
  expect(code).toBe(1);
  expect(summary).toMatch(/was pinned from[^]*runs another command/);
  expect(log).toContain("may not comment");
});

test("where the base is checked out, the pull request is still what is reviewed, and fail-on counts", async () => {
  const { repository, review } = await withPull();
  await repository.approve(GROWN);
  const { code, commands } = await review({ event: "pull_request_target", "fail-on": "high" });
  expect({ code, commands }).toEqual({ code: 1, commands: [expect.stringMatching(/^::error .*write is a new tool/)] });
});
