// Real SDK clients of both versions, and a raw one for what no SDK would send.
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { onTestFinished, vi } from "vitest";
import { CLI } from "./workspace.js";

/** `v1` and `v2` speak the legacy era, `modern` only the modern one, and `auto` whichever the server does. */
export const CLIENT_KINDS = ["v1", "v2", "modern", "auto"];

const MODES = { modern: { pin: "2026-07-28" }, auto: "auto" };

export function newClient(kind, { name = "test-client", capabilities = {} } = {}) {
  const info = { name, version: "1.0.0" };
  const versionNegotiation = MODES[kind] && { mode: MODES[kind] };
  const client =
    kind === "v1" ? new ClientV1(info, { capabilities }) : new v2.Client(info, { capabilities, versionNegotiation });
  client.heard = [];
  client.fallbackNotificationHandler = async (notification) => void client.heard.push(notification);
  client.toolNames = async () => (await client.listTools()).tools.map((tool) => tool.name);
  client.call = (tool, args = {}) => client.callTool({ name: tool, arguments: args });
  onTestFinished(() => client.close());
  return client;
}

export const stdioTransport = (kind, params) => new (kind === "v1" ? StdioV1 : StdioV2)({ stderr: "pipe", ...params });

export const httpTransport = (kind, url, token) =>
  new (kind === "v1" ? HttpV1 : v2.StreamableHTTPClientTransport)(new URL(url), {
    requestInit: { headers: token ? { authorization: `Bearer ${token}` } : {} },
  });

/** A transport to the CLI, such as `run NAME`. What it writes to stderr gathers in `transport.log`. */
export function cliTransport(kind, workspace, args, env) {
  const transport = stdioTransport(kind, {
    command: process.execPath,
    args: [CLI, ...args],
    cwd: workspace.dir,
    env: { ...workspace.env, ...env },
  });
  transport.log = "";
  transport.stderr.on("data", (text) => (transport.log += text));
  return transport;
}

/** A connected SDK client behind `run`. `client.log()` gives the enforcer's stderr. */
export async function connectThroughRun(workspace, server, { kind = "v1", flags = [], env, ...options } = {}) {
  const client = newClient(kind, options);
  const transport = cliTransport(kind, workspace, ["run", server, ...flags], env);
  client.log = () => transport.log;
  await client.connect(transport);
  return client;
}

export const envelope = (name = "raw", capabilities = {}) => ({
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientInfo": { name, version: "1" },
  "io.modelcontextprotocol/clientCapabilities": capabilities,
});

/** Speaks lines of JSON to a process from `workspace.start`. */
export class RawClient {
  messages = [];
  #waiters = new Map();
  #nextId = 1000;

  constructor(child, era = "legacy") {
    this.child = child;
    this.era = era;
    let rest = "";
    child.stdout.on("data", (text) => {
      const lines = text.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop();
      for (const message of lines.map((line) => JSON.parse(line))) {
        this.messages.push(message);
        if (!message.method) this.#waiters.get(message.id)?.(message);
      }
    });
  }

  send(message) {
    this.child.stdin.write(
      `${typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message })}\n`,
    );
  }

  /** Sends a message, and gives the response with this id. */
  exchange(id, message) {
    const answered = new Promise((resolve) => this.#waiters.set(id, resolve));
    this.send(message);
    const ended = this.child.finished.then(({ stderr }) =>
      Promise.reject(new Error(`it exited without an answer\n${stderr}`)),
    );
    return Promise.race([answered, ended]);
  }

  request(method, params = {}, id = this.#nextId++) {
    return this.exchange(id, {
      id,
      method,
      params: this.era === "modern" ? { ...params, _meta: { ...envelope(), ...params._meta } } : params,
    });
  }

  /** The handshake of its era. A modern client also subscribes to changes of lists. */
  async open(name = "raw", capabilities = {}) {
    if (this.era === "modern") {
      const opening = await this.request("server/discover");
      this.send({
        id: "listen",
        method: "subscriptions/listen",
        params: { _meta: envelope(), notifications: { toolsListChanged: true, promptsListChanged: true } },
      });
      await this.hear("notifications/subscriptions/acknowledged");
      return opening;
    }
    const opening = await this.request("initialize", {
      protocolVersion: "2025-11-25",
      capabilities,
      clientInfo: { name, version: "1" },
    });
    this.send({ method: "notifications/initialized" });
    return opening;
  }

  call = (name, args = {}) => this.request("tools/call", { name, arguments: args });
  toolNames = async () => (await this.request("tools/list")).result.tools.map((tool) => tool.name);
  heard = (method) => this.messages.filter((message) => message.method === method);

  /** Waits for the `nth` message with this method. */
  hear = (method, nth = 1) => vi.waitUntil(() => this.heard(method)[nth - 1], { timeout: 20_000, interval: 10 });

  end() {
    this.child.stdin.end();
    return this.child.finished;
  }
}

export const rawRun = (workspace, server, { era, flags = [], ...options } = {}) =>
  new RawClient(workspace.start(["run", server, ...flags], options), era);
