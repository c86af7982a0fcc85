import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { HttpClient } from "./clients.js";

export async function listening(project, argsFor, stderr = "ignore", token) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const port = String(probe.address().port);
  await once(probe.close(), "close");
  const child = project.start(argsFor(port), ["ignore", "ignore", stderr, "ipc"]);
  const url = `http://127.0.0.1:${port}/mcp`;
  for (let tries = 0; tries < 300; tries++) {
    const client = await new HttpClient(url, token).open().catch(() => sleep(100));
    if (client) return client.close().then(() => ({ child, url }));
  }
  throw new Error(`${argsFor(port).join(" ")} did not start`);
}
