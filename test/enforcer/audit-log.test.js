import { execFile } from "node:child_process";
import { readdirSync, statSync, truncateSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { appendAudit, recentAudit } from "../../dist/store/audit-log.js";
import { Sandbox } from "../support/sandbox.js";

const MIB = 1024 * 1024;
const WRITER = `
import { appendAudit } from ${JSON.stringify(new URL("../../dist/store/audit-log.js", import.meta.url))};
const [folder, writer] = process.argv.slice(1);
for (let n = 0; n < 2000; n++) appendAudit(folder, { id: writer + n, padding: "x".repeat(4000) });`;

const logsIn = (sandbox) =>
  readdirSync(sandbox.dir)
    .filter((name) => name.endsWith(".jsonl"))
    .toSorted();

test("several writers rotate one log, and no line is lost or torn", async () => {
  const sandbox = new Sandbox();
  const write = (writer) =>
    promisify(execFile)(process.execPath, ["--input-type=module", "-e", WRITER, sandbox.dir, writer]);
  await Promise.all(["a", "b", "c", "d"].map(write));
  const ids = logsIn(sandbox).flatMap((name) => sandbox.jsonLines(name).map(({ id }) => id));
  expect([ids.length, new Set(ids).size]).toEqual([8000, 8000]);
  expect(Math.max(...logsIn(sandbox).map((name) => statSync(sandbox.path(name)).size))).toBeLessThan(11 * MIB);
});

test("five full files are kept, however many small ones a race has left", () => {
  const sandbox = new Sandbox();
  const full = ["10", "11", "12", "13", "14", "15"].map((age) => `audit.${age}.jsonl`);
  const small = ["16", "17", "18", "19"].map((age) => `audit.${age}.jsonl`);
  for (const name of [...full, ...small, "audit.jsonl"]) sandbox.write(name, "{}\n");
  for (const name of [...full, "audit.jsonl"]) truncateSync(sandbox.path(name), 10 * MIB);
  appendAudit(sandbox.dir, { event: "status" });
  expect(logsIn(sandbox)).toEqual([...full.slice(2), ...small, expect.any(String), "audit.jsonl"]);
  expect(recentAudit(sandbox.dir, 1)).toEqual([{ event: "status" }]);
});
