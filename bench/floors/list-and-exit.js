// The least that a checker can do: start COUNT servers at once, list them and end them. list-and-exit.js COUNT COMMAND [ARG]...
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const [count, command, ...args] = process.argv.slice(2);
const hello = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "floor", version: "1" } };

for (let started = 0; started < Number(count); started++) {
  const server = spawn(command, args, { stdio: ["pipe", "pipe", "ignore"] });
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  send({ id: 1, method: "initialize", params: hello });
  createInterface({ input: server.stdout }).on("line", (line) => {
    const { id } = JSON.parse(line);
    if (id === 2) server.kill();
    if (id !== 1) return;
    send({ method: "notifications/initialized" });
    send({ id: 2, method: "tools/list" });
  });
}
