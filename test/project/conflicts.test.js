import { expect, test } from "vitest";
import { team } from "../support/team.js";

test("every command that reads a lock with conflict markers says so, and lock repairs it", async () => {
  const project = await team();
  const clean = project.read("mcp-lock.json");
  project.write("mcp-lock.json", clean.replace(/^.*"digest".*\n/m, "<<<<<<< ours\n$&=======\n$&>>>>>>> theirs\n"));
  const commands = ["verify", "check", "diff", "status", "run s", "serve --stdio", "wrap", "install"];
  for (const command of commands) {
    const { stdout, stderr } = await project.cli(command.split(" "));
    expect.soft(stdout + stderr, command).toMatch(/mcp-lock\.json has conflict markers.*mcp-baseline lock/);
  }
  await project.must(["lock"]);
  expect(project.read("mcp-lock.json")).toBe(clean);
});
