import { Filter } from "../../enforcer/filter/filter.js";
import { EnforcedServer } from "../../enforcer/approval/enforced-server.js";
import { AskingEndpoint } from "../../enforcer/asking/asking-endpoint.js";
import { launcherOf } from "../../enforcer/connection/launcher.js";
import { serveStreams } from "../../enforcer/streams.js";
import { withSharedBuffer } from "../../protocol/pipe.js";
import { EXIT, type ExitCode } from "../exit.js";
import { noteUnlessBehind } from "../output.js";
import { openRuntime, requireServer } from "../shared/runtime-flags.js";
import type { Args } from "../arguments/specs.js";

export async function main(args: Args<"run">): Promise<ExitCode> {
  const runtime = await openRuntime(args, "background");
  requireServer(runtime, args.server, args);
  runtime.reportLockLoads(args.server);
  const server = new EnforcedServer(runtime, args.server);
  const death = await serveStreams(withSharedBuffer(process.stdin), process.stdout, (client) => {
    const launcher = launcherOf(server, noteUnlessBehind);
    const endpoint = new AskingEndpoint(runtime, client, (side) => new Filter(server, launcher, side));
    void endpoint.inner.warmUp();
    return endpoint;
  });
  if (!death) return EXIT.ok;
  server.events.outcome("unreachable", death.message);
  return EXIT.couldNotCheck;
}
