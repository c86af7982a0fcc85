// A server on the version 2 SDK. As a program it serves stdio: modern-server.js [DESCRIPTION_FILE] [--both-eras]
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { McpServer, ResourceTemplate } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

export const MODERN_SERVER = fileURLToPath(import.meta.url);

/** Has the tool `add`, the prompt `greet` and the template `note`. */
export function createModernServer(description = "Adds two numbers.") {
  const server = new McpServer({ name: "modern", version: "2.0.0" }, { instructions: "Use add for sums." });
  server.registerTool("add", { description, inputSchema: z.object({ a: z.number(), b: z.number() }) }, ({ a, b }) => ({
    content: [{ type: "text", text: String(a + b) }],
  }));
  server.registerPrompt("greet", { argsSchema: z.object({ name: z.string() }) }, ({ name }) => ({
    messages: [{ role: "user", content: { type: "text", text: `Hello, ${name}.` } }],
  }));
  server.registerResource("note", new ResourceTemplate("note://{id}", { list: undefined }), {}, (uri) => ({
    contents: [{ uri: uri.href, text: "A note." }],
  }));
  return server;
}

if (process.argv[1] === MODERN_SERVER) {
  const file = process.argv.slice(2).find((word) => !word.startsWith("--"));
  const legacy = process.argv.includes("--both-eras") ? "serve" : "reject";
  serveStdio(() => createModernServer(file && readFileSync(file, "utf8")), { legacy });
}
