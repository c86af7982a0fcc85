// A stdio server that answers at once, but for the tool `hang`. The tool `large` gives 20 MB.
import { createInterface } from "node:readline";

const taking = (name, value) => ({ name, inputSchema: { type: "object", properties: { value } } });
const TOOLS = [
  taking("unique", { type: "array", uniqueItems: true }),
  taking("pattern", { type: "string", pattern: "^(a+)+$" }),
  ...["quick", "ruled", "hang", "large"].map((name) => taking(name, { type: "string" })),
];
const RESULTS = {
  initialize: () => ({ protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "sink" } }),
  "tools/list": () => ({ tools: TOOLS }),
  "tools/call": ({ name }) => ({ content: [{ type: "text", text: "x".repeat(name === "large" ? 20e6 : 2) }] }),
};

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined || params?.name === "hang") return;
  const answer = RESULTS[method] ? { result: RESULTS[method](params) } : { error: { code: -32601 } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});
