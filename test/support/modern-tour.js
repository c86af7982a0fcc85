import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { expect } from "vitest";
import { createAskingServer, NOTE } from "./asking-server.js";
import { newClient } from "./clients.js";

/** The asking server over Streamable HTTP. */
export function askingHandler(state = {}) {
  const handler = createMcpHandler(() => createAskingServer(state, handler.notify), { legacy: "reject" });
  return Object.assign(toNodeHandler(handler), { notify: handler.notify });
}

export const hears = (client, method) => client.heard.some((heard) => heard.method === `notifications/${method}`);

/** Uses each feature of the asking server, and gives what the client got. */
export async function modernTour(transport, kind = "modern") {
  const client = newClient(kind, { capabilities: { roots: {}, sampling: {}, elicitation: { form: {} } } });
  client.setRequestHandler("roots/list", () => ({ roots: [{ uri: "file:///a" }] }));
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { sure: true } }));
  client.setRequestHandler("sampling/createMessage", () => ({
    role: "assistant",
    model: "m",
    content: { type: "text", text: "So." },
  }));
  await client.connect(transport);
  const subscription = await client.listen({ toolsListChanged: true, resourceSubscriptions: [NOTE] });
  const got = {
    honoured: subscription.honoredFilter,
    tools: (await client.listTools()).tools,
    located: await client.call("locate", { region: "Zürich" }),
    deployed: await client.call("deploy", { region: "north" }),
    read: await client.readResource({ uri: NOTE }),
  };
  await client.call("touch");
  await expect.poll(() => hears(client, "resources/updated")).toBe(true);
  await client.call("retire");
  await expect.poll(() => hears(client, "tools/list_changed")).toBe(true);
  await subscription.close();
  return { ...got, left: await client.toolNames(), heard: client.heard };
}
