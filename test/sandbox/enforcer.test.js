// The sandbox as the built commands apply it.
import { describe, expect, test } from "vitest";
import { connectThroughRun } from "../support/clients.js";
import { SECRETS, serve, TOKENS } from "../support/gateway.js";
import { lacksSandbox, listening, Machine } from "../support/sandbox.js";
import { referenceServer } from "../support/workspace.js";
import { stringify } from "yaml";

const files = (sandbox) => ({ command: process.execPath, args: [referenceServer("filesystem"), "/"], sandbox });
const textOf = ({ isError, content }) => (isError ? "error" : content[0].text);
const IN_PROJECT = { cwd: "project" };
const LOCK = ["--lock", "project/mcp-lock.json"];

function configure(machine, servers, rest) {
  machine.write("project/mcp-baseline.yaml", stringify({ version: 1, ...rest, servers }));
}

describe.skipIf(lacksSandbox)("the reference filesystem server, started on /", () => {
  test("has only its grants behind run, and gets new ones when the lock changes", async () => {
    const machine = new Machine({ "project/.env": "token" });
    configure(
      machine,
      { files: files({ read: ["."], write: ["docs"], hide: ["**/.env"] }) },
      { baselines: "approved" },
    );
    await machine.must(["update"], IN_PROJECT);
    const client = await connectThroughRun(machine, "files", { flags: LOCK });
    const read = (path) => client.call("read_text_file", { path: machine.path(path) }).then(textOf, () => "refused");
    const write = (path) => client.call("write_file", { path: machine.path(path), content: "new" }).then(textOf);
    const closed = [".home/.ssh/id", "neighbour/secret", "project/.env"];
    expect(await Promise.all(["project/readme", ...closed].map(read))).toEqual(["project", "error", "error", "error"]);
    expect([await write("project/readme"), await write("project/docs/note")]).toEqual([
      "error",
      expect.stringMatching(/wrote/),
    ]);
    expect((await machine.must(["status"], IN_PROJECT)).stdout).toContain("read .; write docs; hide **/.env");

    configure(machine, { files: files({ read: ["../neighbour"], write: ["."] }) }, { baselines: "approved" });
    await machine.must(["lock"], IN_PROJECT);
    await expect.poll(() => read("neighbour/secret"), { timeout: 20_000 }).toBe("secret");
    const ours = ["mcp-lock.json", "mcp-baseline.yaml", "approved/files/server.json", ".mcp-baseline/x", ".mcp.json"];
    for (const path of ours) expect([path, await write(`project/${path}`)]).toEqual([path, "error"]);
    expect(await write("project/new")).toMatch(/wrote/);
    for (const command of ["verify", "status", "check"]) await machine.must([command], IN_PROJECT);
  });

  test("has its own grants in the gateway, and sees no token", async () => {
    const machine = new Machine();
    const literal = { name: "literal", role: "viewer", secret: "written-into-the-config" };
    const gateway = { tokens: [...TOKENS.tokens, literal] };
    configure(machine, { here: files({ read: ["."] }), there: files({ read: ["../neighbour"] }) }, { gateway });
    await machine.must(["update"], IN_PROJECT);
    const served = await serve(machine, LOCK);
    const read = async (server, path) => {
      const params = { name: `${server}__read_text_file`, arguments: { path } };
      return textOf((await served.modern("/mcp", "tools/call", params, { token: SECRETS.agent })).json.result);
    };
    const paths = ["project/readme", "neighbour/secret", "project/mcp-lock.json", "project/mcp-baseline.yaml"];
    const readAll = (server) => Promise.all(paths.map((path) => read(server, machine.path(path))));
    expect(await readAll("here")).toEqual(["project", "error", "error", "error"]);
    expect(await readAll("there")).toEqual(["error", "secret", "error", "error"]);
    expect(await read("here", `/proc/${served.child.pid}/environ`)).toBe("error");
    for (const pid of ["self", 1]) expect(await read("here", `/proc/${pid}/environ`)).not.toContain(SECRETS.developer);
    expect(await served.view("servers/here")).toMatchObject({ sandbox: { read: ["."] } });
  });

  test("has a refused host named by the probe, and audited once by run", async () => {
    const [machine, closed] = [new Machine(), await listening()];
    const host = `localhost:${closed.port}`;
    machine.write("project/call-home.mjs", `for (const _ of [1, 2]) await fetch("http://${host}").catch(() => {});`);
    const server = { ...files({ read: ["call-home.mjs"] }), env: { NODE_OPTIONS: "--import ./call-home.mjs" } };
    configure(machine, { files: server });
    expect((await machine.must(["update"], IN_PROJECT)).stderr).toContain(`refused a connection to ${host}`);
    const client = await connectThroughRun(machine, "files", { flags: LOCK });
    expect(await client.toolNames()).toContain("read_text_file");
    const audit = machine.jsonLines("project/.mcp-baseline/audit.jsonl");
    expect(audit.filter(({ event }) => event === "host-refused")).toMatchObject([{ server: "files", host }]);
    await expect.poll(() => client.log().split(host).length).toBe(2);
    expect(closed.connections).toBe(0);
  });
});
