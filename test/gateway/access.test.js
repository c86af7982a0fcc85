import { expect, test } from "vitest";
import { startCompanyProvider } from "../support/callers.js";
import { catalogWith } from "../support/company.js";
import { SECRETS, serve, TOKENS } from "../support/gateway.js";
import { pin, UNSTARTED } from "../support/projects.js";
import { tool, Workspace } from "../support/workspace.js";

const SCRIPT = {
  eras: ["legacy", "modern"],
  tools: [tool("search"), tool("erase")],
  prompts: [{ name: "summary" }],
  resources: [{ uri: "note://1", name: "one" }],
  resourceTemplates: [{ uriTemplate: "note://{id}", name: "any" }],
};
const ACCESS = [
  { who: "group:data", allow: ["notes__*"] },
  { who: "token:agent", allow: ["notes__search"] },
];

async function company() {
  const provider = await startCompanyProvider();
  const workspace = new Workspace();
  const servers = Object.fromEntries(["notes", "notes_"].map((name) => [name, workspace.script(name, SCRIPT)]));
  const configure = (access) =>
    workspace.configure(servers, { gateway: { ...TOKENS, oidc: provider.settings, access } });
  configure(ACCESS);
  await workspace.must(["update"]);
  const grant = (access) => (configure(access), workspace.must(["lock"]));
  return { provider, workspace, grant, gateway: await serve(workspace) };
}

const errorOf = (promise) =>
  promise.then(
    () => undefined,
    ({ code, message }) => ({ code, message }),
  );
const namesOf = (items) => items.map(({ name }) => name);

test.for(["v1", "modern"])("a %s caller gets what it is granted, and the rest does not exist", async (kind) => {
  const { provider, workspace, gateway } = await company();
  const token = await provider.tokenFor("ann", { groups: ["data"] });
  const [all, whole] = [
    await gateway.connect(kind, "/mcp", { token }),
    await gateway.connect(kind, "/mcp/notes", { token }),
  ];
  expect((await all.toolNames()).toSorted()).toEqual(["notes__erase", "notes__search"]);
  expect(namesOf((await all.listPrompts()).prompts)).toEqual(["notes__summary"]);
  expect(namesOf((await whole.listResources()).resources)).toEqual(["one"]);

  for (const [path, prefix] of [
    ["/mcp", "notes__"],
    ["/mcp/notes", ""],
  ]) {
    const client = await gateway.connect(kind, path, { token: SECRETS.agent });
    expect(await client.toolNames()).toEqual([`${prefix}search`]);
    expect((await client.listPrompts()).prompts).toEqual([]);
    await client.call(`${prefix}search`);
    const granted = prefix ? all : whole;
    for (const use of [(from, name) => from.call(name), (from, name) => from.getPrompt({ name })]) {
      const absent = await errorOf(use(granted, `${prefix}absent`));
      expect(absent.code).toBe(-32602);
      for (const name of ["erase", "summary", "absent"])
        expect(await errorOf(use(client, prefix + name))).toEqual(absent);
    }
    if (prefix) continue;
    expect((await client.listResources()).resources).toEqual([]);
    expect((await client.listResourceTemplates()).resourceTemplates).toEqual([]);
    await expect(client.readResource({ uri: "note://1" })).rejects.toThrow("not found");
  }
  const used = workspace.received("notes").filter(({ method }) => /\/(call|get|read)$/.test(method));
  expect(used.map(({ params }) => params.name)).toEqual(["search", "search"]);
  expect((await gateway.view("audit?event=refused&tool=erase")).events[0]).toMatchObject({
    server: "notes",
    reason: "not-granted",
    actor: "agent",
  });

  const [hidden, absent] = await Promise.all(
    ["notes_", "absent"].map((name) => gateway.modern(`/mcp/${name}`, "tools/list", {}, { token })),
  );
  expect([hidden.status, hidden.text]).toEqual([404, absent.text]);
  expect(await (await gateway.connect(kind, "/mcp", { token: SECRETS.other })).toolNames()).toEqual([]);
});

test("a change of access reaches open sessions, and no two callers share a process", async () => {
  const { provider, workspace, gateway, grant } = await company();
  const token = SECRETS.agent;
  const clients = [];
  for (const kind of ["v1", "modern"])
    for (const path of ["/mcp", "/mcp/notes"]) {
      const client = await gateway.connect(kind, path, { token });
      if (kind === "modern") await client.listen({ toolsListChanged: true });
      expect(await client.toolNames()).toHaveLength(1);
      clients.push(client);
    }
  const started = workspace.pids("notes").length;
  for (const name of ["ann", "bob", "ann"]) {
    const answer = await gateway.modern(
      "/mcp/notes",
      "tools/call",
      { name: "erase" },
      { token: await provider.tokenFor(name, { groups: "data" }) },
    );
    expect(answer.text).toContain("content");
  }
  expect(workspace.pids("notes")).toHaveLength(started + 2);

  await grant([{ who: "token:agent", allow: "notes__erase" }]);
  for (const client of clients) {
    await expect.poll(() => client.heard.map(({ method }) => method)).toContain("notifications/tools/list_changed");
    expect(await client.toolNames()).toEqual([expect.stringMatching(/erase$/)]);
  }
  await expect(clients[1].call("search")).rejects.toMatchObject({ code: -32602 });
  await grant([]);
  await expect.poll(() => clients[0].toolNames()).toEqual([]);
  await expect
    .poll(async () => (await gateway.http("/metrics", { token: SECRETS.viewer })).text)
    .toMatch(/connections\{endpoint="server".*\} 0/);
});

test("policy tests name a caller, verify warns of idle entries, and diff rates wider access", async () => {
  const workspace = new Workspace();
  const oidc = { issuer: "https://login.example.com", audience: "https://mcp.example.com" };
  const configure = (access, tests) =>
    workspace.configure({ notes: { ...UNSTARTED, tests } }, { gateway: { ...TOKENS, oidc, access } });
  const verify = async (...settings) => {
    configure(...settings);
    await workspace.cli(["lock"]);
    const { code, stdout, stderr } = await workspace.cli(["verify"]);
    return { code, said: stdout + stderr };
  };
  const tests = [
    { call: "erase", as: "group:data", expect: "allow" },
    { call: "erase", as: ["user:ann", "group:sales"], expect: "deny" },
    { call: "search", as: "token:agent", expect: "allow" },
  ];
  configure(ACCESS, tests);
  await pin(workspace, { notes: { tools: SCRIPT.tools } });
  expect((await workspace.cli(["verify", "--strict"])).code).toBe(0);
  workspace.git("init", "-q");
  workspace.git("add", "-A");
  workspace.git("commit", "-qm", "Start");

  const failed = await verify([{ who: "token:agnet", allow: "notes__serach" }], tests);
  expect(failed.code).toBe(1);
  for (const words of ["does not grant it to", "no token of the role agent", "matches no approved tool"])
    expect(failed.said).toContain(words);

  const ratings = async (access) => {
    configure(access, tests);
    const { servers } = JSON.parse((await workspace.must(["diff", "--format", "json"])).stdout);
    return servers.flatMap(({ changes }) => changes.map(({ id, severity }) => `${id} ${severity}`));
  };
  expect(await ratings(ACCESS.toReversed())).toEqual([]);
  expect(await ratings([{ who: "group:data", allow: "notes__search" }, ACCESS[1]])).toEqual(["access-narrowed low"]);
  expect(await ratings([...ACCESS, { who: "*", allow: "notes__search" }])).toEqual(["access-widened high"]);
  expect(await ratings(undefined)).toEqual(["access-widened high"]);
});

test.for([
  [{ access: [{ who: "data", allow: "notes__*" }] }, "group:NAME"],
  [{ access: [{ who: "*", allow: "notes" }] }, "SERVER__NAME"],
  [{ oidc: { issuer: "http://login.example.com", audience: "a" } }, "https"],
  [{ oidc: { issuer: "https://login.example.com" } }, "audience"],
  [
    {
      oidc: { issuer: "https://login.example.com", audience: "a" },
      tokens: [{ name: "user:ann", role: "agent", secret: "${A}" }],
    },
    "signed in",
  ],
])("%j is a mistake", async ([gateway, words]) => {
  const workspace = new Workspace();
  workspace.configure({ notes: UNSTARTED }, { gateway });
  expect(await workspace.cli(["lock"])).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
});

test("a gateway that follows a catalog goes by the catalog's access", async () => {
  const catalog = await catalogWith({}, { gateway: { ...TOKENS, access: [{ who: "token:agent", allow: "s__*" }] } });
  const workspace = new Workspace();
  workspace.script("s", catalog.scripts.s);
  const gateway = await serve(workspace, ["--catalog", catalog.address]);
  expect(await (await gateway.connect("v1", "/mcp", { token: SECRETS.agent })).toolNames()).toEqual(["s__read"]);
  expect(await (await gateway.connect("v1", "/mcp", { token: SECRETS.other })).toolNames()).toEqual([]);
});
