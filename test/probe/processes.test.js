import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isAlive, ROOT, Sandbox, tool } from "../support/sandbox.js";

const SILENT = { on: { initialize: { silent: true } } };

function launched(sandbox, name, script) {
  const { command, args } = sandbox.script(name, script);
  return { command, args: [join(ROOT, "test/support/stubborn-launcher.js"), args[1]] };
}

describe("a launcher and its child, which ignore the end of their input", () => {
  test("are ended after a listing and after a timeout", async () => {
    const sandbox = new Sandbox();
    sandbox.configure({
      listed: launched(sandbox, "listed", { tools: [tool("a")] }),
      silent: { ...launched(sandbox, "silent", SILENT), timeout: "2s" },
    });
    const { code, stderr } = await sandbox.cli(["update"]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("silent was not pinned: timeout")]);
    expect(sandbox.pids("listed")).toHaveLength(2);
    await expect.poll(() => [...sandbox.pids("listed"), ...sandbox.pids("silent")].filter(isAlive)).toEqual([]);
  });

  test.each([
    ["SIGINT", 130, ["check", "--save", "snapshot.json"]],
    ["SIGTERM", 143, ["update"]],
  ])("are ended on %s, and no result is given", async (signal, code, args) => {
    const sandbox = new Sandbox();
    sandbox.configure({ silent: launched(sandbox, "silent", SILENT) });
    const child = sandbox.start(args);
    await expect.poll(() => sandbox.pids("silent")).toHaveLength(2);
    child.kill(signal);
    expect(await child.finished).toEqual({ code, stdout: "", stderr: "" });
    expect(["snapshot.json", "mcp-lock.json"].filter(sandbox.exists)).toEqual([]);
    await expect.poll(() => sandbox.pids("silent").filter(isAlive)).toEqual([]);
  });
});
