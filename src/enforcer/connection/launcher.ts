import { toLaunch } from "../../launch/launch.js";
import { prepare } from "../../launch/prepare.js";
import type { Dial } from "../../protocol/channel.js";
import type { EnforcedServer } from "../approval/enforced-server.js";

/** How to reach the server. One that we did not start cannot be started again. */
export interface Launcher {
  /** Is called anew for every start. */
  prepare(): Promise<Dial>;
  canRestart: boolean;
}

/** The server that the lock entry names. Each line of its stderr is redacted and handed to `stderr`. */
export function launcherOf(server: EnforcedServer, stderr: (line: string) => void): Launcher {
  const { runtime, secrets } = server;
  return {
    canRestart: true,
    prepare: () =>
      prepare(toLaunch(server.settings), { folder: runtime.locks.folder, env: runtime.env, secrets, stderr }),
  };
}
