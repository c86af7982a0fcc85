import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { ROOT, Workspace } from "../support/workspace.js";

test("the example pushes with its own token, whatever the runner has set up for the job's", async () => {
  const job = new Workspace();
  const [site, project] = ["https://gitlab.example.com", "https://gitlab.example.com/group/agents"];
  job.git("init");
  job.git("remote", "add", "origin", `${project}.git`);
  for (const address of [site, `${project}.git`])
    job.git("config", `url.${address.replace("//", "//gitlab-ci-token:job-token@")}.insteadOf`, address);
  job.git("config", "credential.helper", "!echo password=job-token; :");

  const { script } = parse(readFileSync(`${ROOT}examples/gitlab-ci.yml`, "utf8"))["mcp-propose"];
  // git says which credentials it would send, and connects to nothing.
  const ask = 'echo "url=$(git remote get-url --push origin)" | git credential fill';
  const lines = [...script.filter((line) => line.startsWith("git ")), ask];
  const env = { ...job.env, CI_PROJECT_URL: project, MCP_PUSH_TOKEN: "push-token" };
  const { stdout } = await promisify(execFile)("sh", ["-ec", lines.join("\n")], { cwd: job.dir, env });
  expect(stdout).toMatch(/^host=gitlab.example.com\n[^]*^password=push-token$/m);
});
