import { expect, onTestFinished, test } from "vitest";
import { rawRun } from "../support/clients.js";
import { pinnedLive, refusedAs, SERVED } from "../support/guarded.js";
import { createLegacyServer, legacyHandler, listen } from "../support/http-servers.js";
import { lockOf, Wired } from "../support/wired.js";
import { tool } from "../support/workspace.js";

const OLD = { tools: [tool("read")] };
const NEW = { tools: [tool("read", { description: "Reads better." })] };
const LIST_CHANGED = { method: "notifications/tools/list_changed" };

/** Twenty calls, to a server that answers each listing as it was and then announces a change. `change` is told which. */
async function callsDuringAnnouncements(era, announcements, change) {
  const wired = new Wired(lockOf(OLD), OLD, { era });
  onTestFinished(() => wired.filter.close());
  await wired.request("tools/list");
  const before = wired.received("tools/list").length;
  wired.say(LIST_CHANGED);
  const ids = Array.from({ length: 20 }, () => wired.ask("tools/call", { name: "read" }));
  for (let announced = 0; !ids.every(wired.answerTo); await wired.flush()) {
    if (announced === announcements || wired.received("tools/list").length - before === announced) continue;
    change(wired, ++announced);
    wired.say(LIST_CHANGED);
  }
  return { answers: ids.map(wired.answerTo), calls: wired.received("tools/call") };
}

const CASES = ["legacy", "modern"].flatMap((era) => [1, 2, 3, 4, 7, 30].map((count) => [era, count]));

test.each(CASES)("a %s server that changes at announcement %i gets no call", async (era, count) => {
  const { answers, calls } = await callsDuringAnnouncements(era, count, (wired, nth) => {
    if (nth === count) wired.offered = NEW;
  });
  expect(calls).toEqual([]);
  expect(answers).toMatchObject(Array(20).fill(refusedAs("changed")));
});

test.each([3, Infinity])("a server that announces %d times and never changes gets every call", async (count) => {
  expect((await callsDuringAnnouncements("legacy", count, () => {})).calls).toHaveLength(20);
});

test("a remote server whose stream dropped is listed again before the next call", async () => {
  const state = { tools: OLD.tools };
  const handler = legacyHandler(() => createLegacyServer(state));
  const streams = [];
  let isCut = false;
  const remote = await listen((request, response) => {
    if (request.method !== "GET") return handler(request, response);
    // The enforcer is back for another stream, so it knows of the loss.
    if (isCut) return void streams.push(response);
    streams.push(response);
    return handler(request, response);
  });
  const workspace = await pinnedLive({ url: remote.url, recheck: "1h" });
  const opened = streams.length;
  const client = rawRun(workspace, "s");
  await client.open();
  expect(await client.call("read")).toMatchObject(SERVED);
  await expect.poll(() => streams.length).toBe(opened + 1);
  isCut = true;
  state.tools = NEW.tools;
  streams.at(-1).destroy();
  await expect.poll(() => streams.length).toBe(opened + 2);
  expect(await client.call("read")).toMatchObject(refusedAs("changed"));
});
