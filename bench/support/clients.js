// Bare clients: what an SDK client costs would be the same on both sides, and would flatter every ratio.
import { once } from "node:events";
import { Agent, request } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const HELLO = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bench", version: "1" } };

class Client {
  #nextId = 1;

  async request(method, params) {
    const answer = await this.send({ jsonrpc: "2.0", id: this.#nextId++, method, params });
    if (!answer.result || answer.result.isError) throw new Error(`${method} failed: ${JSON.stringify(answer)}`);
    return answer.result;
  }

  async open() {
    await this.request("initialize", HELLO);
    await this.send({ jsonrpc: "2.0", method: "notifications/initialized" });
    return this;
  }

  call = (name, args) => this.request("tools/call", { name, arguments: args });
}

export class StdioClient extends Client {
  #child;
  #stderr;
  #answer;

  constructor(child) {
    super();
    this.#child = child;
    this.#stderr = text(child.stderr);
    createInterface({ input: child.stdout }).on("line", (line) => {
      const message = JSON.parse(line);
      if (!message.method) this.#answer(message);
    });
  }

  send(message) {
    this.#child.stdin.write(`${JSON.stringify(message)}\n`);
    return message.id && new Promise((resolve) => (this.#answer = resolve));
  }

  /** Gives the process's stderr. */
  async close() {
    this.#child.stdin.end();
    await once(this.#child, "close");
    return this.#stderr;
  }
}

export class HttpClient extends Client {
  #url;
  #agent = new Agent({ keepAlive: true });
  #headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };

  constructor(url, token) {
    super();
    this.#url = url;
    if (token) this.#headers.authorization = `Bearer ${token}`;
  }

  async send(message) {
    const body = await this.#exchange("POST", JSON.stringify(message));
    return message.id && JSON.parse(body.startsWith("{") ? body : body.slice(body.lastIndexOf("data: ") + 6));
  }

  /** Sends a whole call, and leaves without its answer. */
  async abandon(name, args) {
    const posted = this.#postCall(name, args);
    await once(posted, "finish");
    await sleep(100);
    posted.destroy();
  }

  /** Waits for the answer to begin, and reads no further. */
  async leaveUnread(name, args) {
    const [response] = await once(this.#postCall(name, args), "response");
    response.on("error", () => {});
  }

  #postCall(name, args) {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 0, method: "tools/call", params: { name, arguments: args } });
    return request(this.#url, { method: "POST", headers: this.#headers, agent: this.#agent })
      .on("error", () => {})
      .end(body);
  }

  async close() {
    await this.#exchange("DELETE");
    this.#agent.destroy();
  }

  #exchange(method, body) {
    return new Promise((resolve, reject) => {
      const onResponse = (response) => {
        let received = "";
        this.#headers["mcp-session-id"] ??= response.headers["mcp-session-id"];
        response.setEncoding("utf8").on("data", (chunk) => (received += chunk));
        response.on("end", () => resolve(received));
      };
      request(this.#url, { method, headers: this.#headers, agent: this.#agent }, onResponse)
        .on("error", reject)
        .end(body);
    });
  }
}
