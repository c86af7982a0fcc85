import * as types from "@modelcontextprotocol/sdk/types.js";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { cliTransport, httpTransport, newClient, stdioTransport } from "../support/clients.js";
import { serve } from "../support/gateway.js";
import { referenceServer, Workspace } from "../support/workspace.js";

const EVERYTHING = { command: process.execPath, args: [referenceServer("everything")] };
const CAPABILITIES = {
  roots: { listChanged: true },
  sampling: {},
  elicitation: { form: {}, url: {} },
  tasks: { requests: { sampling: { createMessage: {} }, elicitation: { create: {} } } },
};
const DAY = "2026-01-01T00:00:00Z";
const RESOURCE = "demo://resource/dynamic/text/1";

const ARGUMENTS = {
  echo: { message: "héllo 😀" },
  "get-annotated-message": { messageType: "error", includeImage: true },
  "get-structured-content": { location: "Chicago" },
  "get-sum": { a: 1, b: 2.5 },
  "gzip-file-as-resource": { name: "a.gz", data: "data:text/plain,hello", outputType: "resource" },
  "simulate-research-query": { topic: "locks" },
  "trigger-long-running-operation": { duration: 0.1, steps: 1 },
  "trigger-sampling-request": { prompt: "Why?" },
  "trigger-sampling-request-async": { prompt: "Why?" },
  "trigger-url-elicitation": { url: "http://127.0.0.1/login", elicitationId: "login" },
};

/** Uses every feature, and gives all that the client got. */
async function tour(kind, transport) {
  const client = newClient(kind, { capabilities: CAPABILITIES });
  const questions = [];
  let taskResult;
  let roots = [{ uri: "file:///first" }];
  const answer = (schema, result) =>
    client.setRequestHandler(kind === "v1" ? schema : schema.shape.method.value, ({ method, params }) => {
      if (method !== "roots/list") questions.push({ method, params });
      if (!params?.task) return result();
      taskResult = result();
      return { task: { taskId: "own", status: "completed", ttl: null, createdAt: DAY, lastUpdatedAt: DAY } };
    });
  client.fallbackRequestHandler = async () => taskResult;
  answer(types.ListRootsRequestSchema, () => ({ roots }));
  answer(types.ElicitRequestSchema, () => ({ action: "decline" }));
  answer(types.CreateMessageRequestSchema, () => ({
    role: "assistant",
    model: "m",
    content: { type: "text", text: "So." },
  }));
  await client.connect(transport);

  const ask = (method, params, options) =>
    client.request({ method, params }, z.looseObject({}), options).catch(({ code, message }) => ({ code, message }));
  const call = (name, args = ARGUMENTS[name] ?? {}, options) => ask("tools/call", { name, arguments: args }, options);
  const hear = (method, text = "") =>
    vi.waitUntil(
      () => client.heard.find((heard) => heard.method === method && JSON.stringify(heard).includes(text)),
      20_000,
    );
  const got = { identity: client.getServerVersion(), instructions: client.getInstructions(), questions };

  await hear("notifications/message", "Roots updated: 1");
  roots = [...roots, { uri: "file:///second" }];
  await client.sendRootsListChanged();
  await hear("notifications/message", "Roots updated: 2");

  for (const method of ["tools/list", "prompts/list", "resources/list", "resources/templates/list", "ping"])
    got[method] = await ask(method, {});
  const research = { name: "simulate-research-query", arguments: { topic: "locks" }, task: {} };
  const [{ task }, { task: doomed }] = [await ask("tools/call", research), await ask("tools/call", research)];
  got.cancelledTask = (await ask("tasks/cancel", { taskId: doomed.taskId })).status;
  got.tasks = (await ask("tasks/list", {})).tasks.length;

  got.level = await ask("logging/setLevel", { level: "debug" });
  got.subscribed = await ask("resources/subscribe", { uri: RESOURCE });
  got.calls = {};
  for (const { name } of got["tools/list"].tools) got.calls[name] = await call(name);
  got.calls["get-env"] = Object.keys(got.calls["get-env"]);
  got.updated = await hear("notifications/resources/updated");
  await hear("notifications/resources/list_changed");
  got.unsubscribed = await ask("resources/unsubscribe", { uri: RESOURCE });
  for (const name of ["toggle-simulated-logging", "toggle-subscriber-updates"]) await call(name);
  got.urlRequired = (await call("trigger-url-elicitation", { url: "http://127.0.0.1/", errorPath: true })).code;

  got.prompts = await Promise.all(
    Object.entries({
      "simple-prompt": undefined,
      "args-prompt": { city: "Oslo" },
      "completable-prompt": { department: "Engineering", name: "Alice" },
      "resource-prompt": { resourceType: "Text", resourceId: "1" },
    }).map(([name, args]) => ask("prompts/get", { name, arguments: args })),
  );
  got.completions = [
    await ask("completion/complete", {
      ref: { type: "ref/prompt", name: "completable-prompt" },
      argument: { name: "department", value: "E" },
    }),
    await ask("completion/complete", {
      ref: { type: "ref/resource", uri: "demo://resource/dynamic/text/{resourceId}" },
      argument: { name: "resourceId", value: "1" },
    }),
  ];
  const uris = [RESOURCE, "demo://absent", ...got["resources/list"].resources.map(({ uri }) => uri)];
  got.reads = await Promise.all(uris.map((uri) => ask("resources/read", { uri })));

  // An SDK drops progress that it reads together with the result, so the first step comes long before that.
  const [steps, stop] = [[], new AbortController()];
  const slow = (options) => call("trigger-long-running-operation", { duration: 4, steps: 20 }, options);
  [got.cancelled, got.finished] = await Promise.all([
    slow({ signal: stop.signal, onprogress: () => stop.abort("enough") }),
    slow({ onprogress: (step) => steps.push(step) }),
  ]);
  got.firstStep = steps[0];

  got.research = (await ask("tasks/result", { taskId: task.taskId })).content;
  got.taskStatus = (await ask("tasks/get", { taskId: task.taskId })).status;
  await hear("notifications/tasks/status", "completed");
  return JSON.parse(JSON.stringify(got).replace(/\d+:\d\d:\d\d(\s[AP]M)?/g, "TIME"));
}

test("clients of both versions get from the everything server through run and the gateway what they get directly", async () => {
  const workspace = new Workspace();
  workspace.configure({ s: EVERYTHING });
  await workspace.must(["update"]);
  const gateway = await serve(workspace);
  const tours = await Promise.all(
    ["v1", "v2"].map((kind) =>
      Promise.all([
        tour(kind, stdioTransport(kind, { ...EVERYTHING, stderr: "ignore" })),
        tour(kind, cliTransport(kind, workspace, ["run", "s"])),
        tour(kind, httpTransport(kind, `${gateway.origin}/mcp/s`)),
      ]),
    ),
  );
  for (const [direct, enforced, throughGateway] of tours) {
    expect(throughGateway).toEqual(direct);
    expect(enforced).toEqual(direct);
    expect(Object.keys(enforced.calls)).toHaveLength(19);
    expect(enforced).toMatchObject({
      questions: { length: 5 },
      urlRequired: -32042,
      cancelled: { message: expect.stringContaining("enough") },
      firstStep: { progress: 1, total: 20 },
      cancelledTask: "cancelled",
      taskStatus: "completed",
    });
  }
  // One tool runs only as a task. The version 2 client runs no tasks of its own, which two more need.
  const failures = tours.map(([, { calls }]) => Object.values(calls).filter(({ code, isError }) => code || isError));
  expect(failures.map(({ length }) => length)).toEqual([1, 3]);
  expect(workspace.jsonLines(".mcp-baseline/audit.jsonl").filter(({ event }) => event !== "status")).toEqual([]);
});
