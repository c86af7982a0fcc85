import { execFileSync } from "node:child_process";
import { expect, test, vi } from "vitest";
import { Failure } from "../../dist/base/failure.js";
import { readText } from "../../dist/store/files.js";
import { lockInFile } from "../../dist/store/lock-source.js";
import { Sandbox } from "../support/sandbox.js";

vi.mock("../../dist/store/files.js", { spy: true });

const lockWith = (servers) => ({ lockfileVersion: 1, servers });

test("a new lock that could not be read at first is read again, though the file has not changed since", async () => {
  const sandbox = new Sandbox({ "mcp-lock.json": lockWith({}) });
  const [source, loads] = [lockInFile(sandbox.path("mcp-lock.json")), []];
  source.listeners.add((failure) => loads.push(failure?.message ?? "loaded"));
  sandbox.write("mcp-lock.json", lockWith({ s: {} }));
  readText.mockImplementationOnce(() => {
    throw new Failure("disk", "too many open files");
  });
  expect(source.current()).toEqual(lockWith({}));
  await expect.poll(() => source.current()).toEqual(lockWith({ s: {} }));
  expect(loads).toEqual(["too many open files", "loaded"]);
});

test("following a revision does not keep a lock alive that the application has let go of", () => {
  const sandbox = new Sandbox({ "mcp-lock.json": lockWith({}) });
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Pin"]]) sandbox.git(...args);
  const program = `
    import { lockInRevision } from ${JSON.stringify(new URL("../../dist/store/lock-source.js", import.meta.url))};
    const source = await lockInRevision(process.argv[1], "HEAD").then((loaded) => new WeakRef(loaded));
    await new Promise(setImmediate);
    gc();
    console.log(typeof source.deref());`;
  const args = ["--expose-gc", "--input-type=module", "-e", program, sandbox.path("mcp-lock.json")];
  expect(execFileSync(process.execPath, args, { env: sandbox.env, encoding: "utf8" }).trim()).toBe("undefined");
});
