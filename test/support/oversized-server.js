// A stdio server whose listing has a given size. Usage: oversized-server.js DIMENSION AMOUNT
import { createInterface } from "node:readline";

const [dimension, amount] = [process.argv[2], Number(process.argv[3])];
const line = (id, result) => JSON.stringify({ jsonrpc: "2.0", id, result });
const nested = (levels, innermost) => (levels === 0 ? innermost : [nested(levels - 1, innermost)]);
const padded = (toText, bytes) => toText("x".repeat(bytes - toText("").length));
const toolOfBytes = (name, bytes) => JSON.parse(padded((description) => JSON.stringify({ name, description }), bytes));

const LISTINGS = {
  messageBytes: (id) => padded((padding) => line(id, { tools: [], padding }), amount),
  // The message, its result, the list and the tool are four levels.
  depth: (id) => line(id, { tools: [{ name: "deep", _meta: nested(amount - 4, 0) }] }),
  definitions: (id) => line(id, { tools: Array.from({ length: amount }, (_, index) => ({ name: `t${index}` })) }),
  pages: (id, page) => line(id, { tools: [], nextCursor: page < amount ? String(page + 1) : undefined }),
  definitionBytes: (id) => line(id, { tools: [toolOfBytes("large", amount)] }),
  mebibytes: (id, page) =>
    line(id, { tools: [toolOfBytes(`t${page}`, 2 ** 20)], nextCursor: page < amount ? String(page + 1) : undefined }),
  // Small as it is sent, and a hundred times as large when it is indented.
  indented: (id) =>
    line(id, { tools: ["a", "b"].map((name) => ({ name, _meta: nested(120, Array(amount).fill(0)) })) }),
};

function flood() {
  const chunk = "x".repeat(2 ** 20);
  const write = () => process.stdout.write(chunk, write);
  write();
}

createInterface({ input: process.stdin })
  .on("close", () => process.exit())
  .on("line", (text) => {
    const { id, method, params } = JSON.parse(text);
    if (method === "initialize") console.log(line(id, { protocolVersion: "2025-11-25", capabilities: { tools: {} } }));
    else if (method === "tools/list" && dimension === "flood") flood();
    else if (method === "tools/list") console.log(LISTINGS[dimension](id, Number(params?.cursor ?? 1)));
    else if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, error: { code: -32601 } }));
  });
