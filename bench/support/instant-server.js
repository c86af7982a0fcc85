// A stdio server that lists the tools in a file and answers every call at once. Usage: instant-server.js TOOLS_FILE
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const RESULTS = {
  initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "instant" } },
  "tools/list": { tools: JSON.parse(readFileSync(process.argv[2], "utf8")) },
  "tools/call": { content: [{ type: "text", text: "done" }], structuredContent: { content: "done" } },
};

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  const answer = RESULTS[method] ? { result: RESULTS[method] } : { error: { code: -32601 } };
  if (id !== undefined) process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...answer })}\n`);
});
