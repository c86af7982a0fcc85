import { expect, onTestFinished, test, vi } from "vitest";
import { refusedAs } from "../support/guarded.js";
import { tool } from "../support/workspace.js";
import { lockOf, Wired } from "../support/wired.js";

const OLD = { tools: [tool("read")] };
const NEW = { tools: [tool("read", { description: "Reads better." })] };
const READ = { name: "read" };

function wire(settings, options) {
  const wired = new Wired(lockOf(OLD, settings), OLD, options);
  onTestFinished(() => wired.filter.close());
  return wired;
}

test.each(["initialize", "tools/list", "tools/call"])("%s after the end is refused at once", async (method) => {
  const wired = wire();
  await wired.filter.close();
  expect(wired.answerTo(wired.ask(method, READ))).toMatchObject(refusedAs("unreachable"));
});

test("a server that lists nothing while a long call runs is waited for", async () => {
  // Only `expect.poll` moves this clock, so a stall of the machine times out no listing that is being answered.
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const wired = wire({ recheck: "0s", timeout: "200ms" });
  await wired.request("initialize");
  const slow = wired.ask("tools/call", READ);
  await expect.poll(async () => (await wired.flush(), wired.received("tools/call")), { interval: 1 }).toHaveLength(1);
  const listings = wired.received("tools/list").length;
  const waiting = wired.ask("tools/call", READ);
  await expect.poll(() => wired.received("tools/list").length).toBeGreaterThan(listings + 1);
  wired.say({ method: "notifications/progress", params: { progressToken: 1, progress: 1 } });
  expect(wired.received("tools/call")).toHaveLength(1);
  await wired.request("tools/call", READ);
  expect([slow, waiting].map(wired.answerTo)).toMatchObject([{ result: {} }, { result: {} }]);
  expect(wired.toClient.flatMap(({ method }) => method ?? [])).toEqual(["notifications/progress"]);
});

test("one that lists nothing while idle is unreachable", async () => {
  const wired = wire({ recheck: "0s", timeout: "200ms" });
  await wired.request("initialize");
  const id = wired.ask("tools/call", READ);
  await expect.poll(() => wired.answerTo(id)).toMatchObject(refusedAs("unreachable"));
});

test.each([
  ["legacy", "logging/setLevel", { level: "error" }],
  ["modern", "subscriptions/listen", { notifications: { resourceSubscriptions: ["note://1"] } }],
])("in the %s era, %s reaches a closed server only once it is open again", async (era, method, params) => {
  const wired = wire({}, { era, canRestart: false });
  const orders = () => wired.received(method).filter((order) => !order.params.notifications?.toolsListChanged);
  await wired.request("tools/list");
  wired.relock(lockOf(OLD, { quarantined: "Odd" }));
  wired.ask(method, params);
  await wired.request("tools/list");
  expect(orders()).toEqual([]);
  wired.relock(lockOf(OLD));
  await wired.request("tools/list");
  await wired.request("tools/list");
  expect(orders()).toMatchObject([{ params }]);
});

test.each([true, false])("going back to what was approved before is drift (restartable: %s)", async (canRestart) => {
  const wired = wire({}, { canRestart });
  await wired.request("tools/list");
  wired.offered = NEW;
  wired.relock(lockOf(NEW));
  expect((await wired.request("tools/list")).result).toEqual(NEW);
  wired.offered = OLD;
  await wired.request("tools/list");
  expect(wired.server.approval.drift).toMatchObject({ hold: true });
});

test.each([
  ["many", 300, 1],
  ["large", 3, 12_000_000],
])("%s calls that wait for a listing stop the client's input until it is done", async (_kind, count, size) => {
  const wired = wire();
  const _meta = { padding: "x".repeat(size) };
  for (let sent = 0; sent < count; sent++) wired.ask("tools/call", { ...READ, _meta });
  expect(wired.isCongested).toBe(true);
  await wired.request("tools/list");
  expect(wired.isCongested).toBe(false);
});
