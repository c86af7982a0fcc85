import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isAlive, ROOT, Workspace, tool } from "../support/workspace.js";

const SILENT = { on: { initialize: { silent: true } } };

function launched(workspace, name, script) {
  const { command, args } = workspace.script(name, script);
  return { command, args: [join(ROOT, "test/support/stubborn-launcher.js"), args[1]] };
}

describe("a launcher and its child, which ignore the end of their input", () => {
  test("are ended after a listing and after a timeout", async () => {
    const workspace = new Workspace();
    workspace.configure({
      listed: launched(workspace, "listed", { tools: [tool("a")] }),
      silent: { ...launched(workspace, "silent", SILENT), timeout: "2s" },
    });
    const { code, stderr } = await workspace.cli(["update"]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("silent was not pinned: timeout")]);
    expect(workspace.pids("listed")).toHaveLength(2);
    await expect.poll(() => [...workspace.pids("listed"), ...workspace.pids("silent")].filter(isAlive)).toEqual([]);
  });

  test.each([
    ["SIGINT", 130, ["check", "--save", "snapshot.json"]],
    ["SIGTERM", 143, ["update"]],
  ])("are ended on %s, and no result is given", async (signal, code, args) => {
    const workspace = new Workspace();
    workspace.configure({ silent: launched(workspace, "silent", SILENT) });
    const child = workspace.start(args);
    await expect.poll(() => workspace.pids("silent")).toHaveLength(2);
    child.kill(signal);
    expect(await child.finished).toEqual({ code, stdout: "", stderr: "" });
    expect(["snapshot.json", "mcp-lock.json"].filter(workspace.exists)).toEqual([]);
    await expect.poll(() => workspace.pids("silent").filter(isAlive)).toEqual([]);
  });
});
