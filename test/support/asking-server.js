// A server on the version 2 SDK that uses what the modern era added. As a program it serves stdio.
import { fileURLToPath } from "node:url";
import { acceptedContent, inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

export const ASKING_SERVER = fileURLToPath(import.meta.url);
export const NOTE = "note://today";

const text = (value) => ({ content: [{ type: "text", text: value }] });

/** `state.isRetired` takes a tool away. `notify` is how an HTTP handler reaches its subscribers. */
export function createAskingServer(state = {}, notify) {
  const capabilities = { resources: { subscribe: true } };
  const server = new McpServer({ name: "asking", version: "1.0.0" }, { capabilities });
  const inputSchema = z.object({ region: z.string().meta({ "x-mcp-header": "Region" }) });
  server.registerTool("locate", { inputSchema }, ({ region }) => text(region));
  server.registerTool("deploy", { inputSchema }, ({ region }, { mcpReq }) => {
    const confirmed = acceptedContent(mcpReq.inputResponses, "confirm");
    if (confirmed)
      return text(JSON.stringify([region, confirmed, mcpReq.inputResponses.roots, mcpReq.inputResponses.why.content]));
    return inputRequired({
      inputRequests: {
        confirm: inputRequired.elicit({ message: "Sure?", requestedSchema: z.object({ sure: z.boolean() }) }),
        roots: inputRequired.listRoots(),
        why: inputRequired.createMessage({
          messages: [{ role: "user", content: text("Why?").content[0] }],
          maxTokens: 9,
        }),
      },
      requestState: "asked",
    });
  });
  server.registerResource("note", NOTE, {}, () => ({ contents: [{ uri: NOTE, text: "A note." }] }));
  server.registerTool("touch", {}, async () => {
    await (notify ? notify.resourceUpdated(NOTE) : server.server.sendResourceUpdated({ uri: NOTE }));
    return text("Touched.");
  });
  const retiring = server.registerTool("retire", {}, () => {
    state.isRetired = true;
    if (notify) notify.toolsChanged();
    else retiring.disable();
    return text("Retired.");
  });
  if (state.isRetired) retiring.disable();
  return server;
}

if (process.argv[1] === ASKING_SERVER) serveStdio(() => createAskingServer(), { legacy: "reject" });
