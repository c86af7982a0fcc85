import { execFileSync } from "node:child_process";
import { expect, test, vi } from "vitest";
import { Failure } from "../../src/base/failure.js";
import { readText } from "../../src/store/files.js";
import { lockInFile } from "../../src/store/lock-source.js";
import { Workspace } from "../support/workspace.js";

vi.mock("../../src/store/files.js", { spy: true });

const lockWith = (servers) => ({ lockfileVersion: 1, servers });

test("a new lock that could not be read at first is read again, though the file has not changed since", async () => {
  const workspace = new Workspace({ "mcp-lock.json": lockWith({}) });
  const [source, loads] = [lockInFile({ file: workspace.path("mcp-lock.json") }), []];
  source.listeners.add((failure) => loads.push(failure?.message ?? "loaded"));
  workspace.write("mcp-lock.json", lockWith({ s: {} }));
  readText.mockImplementationOnce(() => {
    throw new Failure("disk", "too many open files");
  });
  expect(source.current()).toEqual(lockWith({}));
  await expect.poll(() => source.current()).toEqual(lockWith({ s: {} }));
  expect(loads).toEqual(["too many open files", "loaded"]);
});

test("following a revision does not keep a lock alive that the application has let go of", () => {
  const workspace = new Workspace({ "mcp-lock.json": lockWith({}) });
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Pin"]]) workspace.git(...args);
  const program = `
    import { lockInRevision } from ${JSON.stringify(new URL("../../dist/store/lock-source.js", import.meta.url))};
    const source = await lockInRevision({ file: process.argv[1] }, "HEAD").then((loaded) => new WeakRef(loaded));
    await new Promise(setImmediate);
    gc();
    console.log(typeof source.deref());`;
  const args = ["--expose-gc", "--input-type=module", "-e", program, workspace.path("mcp-lock.json")];
  expect(execFileSync(process.execPath, args, { env: workspace.env, encoding: "utf8" }).trim()).toBe("undefined");
});
