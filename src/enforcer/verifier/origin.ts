import { toLaunch } from "../../launch/launch.js";
import { prepareRemote } from "../../launch/remote.js";
import { prepareStdio } from "../../launch/stdio.js";
import type { EnforcedServer } from "../approval/enforced-server.js";
import type { Origin } from "./verifier.js";

/** The server that the lock entry names. Each line of its stderr is redacted and handed to `stderr`. */
export function launchedOrigin({ runtime, secrets }: EnforcedServer, stderr: (line: string) => void): Origin {
  return {
    canRestart: true,
    dial: (settings) => {
      const [launch, context] = [
        toLaunch(settings),
        { folder: runtime.locks.folder, env: runtime.env, secrets, stderr },
      ];
      return launch.kind === "stdio" ? prepareStdio(launch, context) : prepareRemote(launch, context);
    },
  };
}
