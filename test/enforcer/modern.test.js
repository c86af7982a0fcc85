import { expect, test } from "vitest";
import { ASKING_SERVER, NOTE } from "../support/asking-server.js";
import { cliTransport, connectThroughRun, httpTransport, stdioTransport } from "../support/clients.js";
import { serve } from "../support/gateway.js";
import { pinnedLive } from "../support/guarded.js";
import { listen } from "../support/http-servers.js";
import { askingHandler, hears, modernTour } from "../support/modern-tour.js";

test("retries for input, subscriptions and list_changed work through run and the gateway as they do directly", async () => {
  const launch = { command: process.execPath, args: [ASKING_SERVER] };
  const workspace = await pinnedLive(launch);
  const [direct, enforced, throughGateway] = await Promise.all([
    modernTour(stdioTransport("modern", launch)),
    modernTour(cliTransport("auto", workspace, ["run", "s"]), "auto"),
    serve(workspace).then(({ origin }) => modernTour(httpTransport("modern", `${origin}/mcp/s`))),
  ]);
  expect(throughGateway).toEqual(direct);
  expect(enforced).toEqual(direct);
  expect(enforced.deployed.content[0].text).toMatch(/north.*sure.*file:.*So\./);
  expect(enforced.left).toEqual(["locate", "deploy", "touch"]);
});

test("and over HTTP, where arguments are repeated in headers", async () => {
  const [remote, twin] = [await listen(askingHandler()), await listen(askingHandler())];
  const workspace = await pinnedLive({ url: remote.url });
  const enforced = await modernTour(cliTransport("modern", workspace, ["run", "s"]));
  expect(enforced).toEqual(await modernTour(httpTransport("modern", twin.url)));
  const regions = ({ requests }) => requests.flatMap(({ headers }) => headers["mcp-param-region"] ?? []);
  expect(regions(remote)).toEqual([`=?base64?${Buffer.from("Zürich").toString("base64")}?=`, "north", "north"]);
});

test("subscriptions are taken up again after their streams are cut", async () => {
  const [state, streams] = [{}, []];
  const handler = askingHandler(state);
  const remote = await listen((request, response) => {
    if (request.headers["mcp-method"] === "subscriptions/listen") streams.push(response);
    return handler(request, response);
  });
  const client = await connectThroughRun(await pinnedLive({ url: remote.url }), "s", { kind: "modern" });
  await client.listen({ toolsListChanged: true, resourceSubscriptions: [NOTE] });
  const openStreams = () => streams.filter(({ headersSent }) => headersSent).length;
  await expect.poll(openStreams).toBe(2);
  for (const stream of streams.splice(0)) stream.destroy();
  await expect.poll(openStreams).toBe(2);

  state.isRetired = true;
  handler.notify.toolsChanged();
  handler.notify.resourceUpdated(NOTE);
  await expect.poll(() => hears(client, "resources/updated") && hears(client, "tools/list_changed")).toBe(true);
});
