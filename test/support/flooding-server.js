// A stdio server with one tool. Once that is called, it does as the file `mode` says, and counts in the file `sent`.
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const MEGABYTES = 100;
const TEXT = "x".repeat(50_000);
const line = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
const FLOODS = {
  logs: [process.stdout, line({ method: "notifications/message", params: { level: "info", data: TEXT } })],
  pings: [process.stdout, line({ id: TEXT, method: "ping" })],
  stderr: [process.stderr, `${TEXT}\n`],
};
const RESULTS = {
  initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} } },
  "tools/list": { tools: [{ name: "go", inputSchema: { type: "object" } }] },
  "tools/call": { content: [] },
};

const mode = readFileSync("mode", "utf8");
const lines = createInterface({ input: process.stdin });
let hasBegun = false;

async function begin() {
  hasBegun = true;
  if (mode === "pings" || mode === "deaf") lines.pause();
  const alive = setInterval(() => {}, 1000);
  process.on("SIGUSR2", () => (clearInterval(alive), lines.resume()));
  const [stream, text] = FLOODS[mode] ?? [];
  for (let sent = 1; stream && sent <= MEGABYTES * 20; sent++) {
    if (!stream.write(text)) await once(stream, "drain");
    if (sent % 20 === 1) writeFileSync("sent", String(sent));
  }
}

async function answer(text) {
  const { id, method } = JSON.parse(text);
  if (method === "tools/call" && !hasBegun) await begin();
  if (method && id !== undefined) process.stdout.write(line({ id, result: RESULTS[method] }));
}

writeFileSync("pid", String(process.pid));
lines.on("line", (text) => void answer(text));
