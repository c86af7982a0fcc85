import type { Readable, Writable } from "node:stream";
import type { Failure } from "../base/failure.js";
import type { EnforcedServer } from "./approval/enforced-server.js";
import { AskingEndpoint } from "./asking/asking-endpoint.js";
import type { Launcher } from "./connection/launcher.js";
import { Filter } from "./filter/filter.js";
import { serveStreams } from "./streams.js";

/** Stands between one client and one server until the client leaves. If the server dies first, gives the cause. */
export function serveSingleServer(
  server: EnforcedServer,
  launcher: Launcher,
  input: Readable,
  output: Writable,
): Promise<Failure | undefined> {
  return serveStreams(input, output, (client) => {
    const endpoint = new AskingEndpoint(server.runtime, client, (side) => new Filter(server, launcher, side));
    void endpoint.inner.warmUp();
    return endpoint;
  });
}
