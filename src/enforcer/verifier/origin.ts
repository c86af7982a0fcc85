import { toDial } from "../../protocol/launch.js";
import type { Guard } from "../guard.js";
import type { Origin } from "./verifier.js";

/** The server that the lock entry names. Each line of its stderr is redacted and handed to `stderr`. */
export function launchedOrigin({ runtime, secrets }: Guard, stderr: (line: string) => void): Origin {
  return {
    canRestart: true,
    dial: (settings) => toDial(settings, { folder: runtime.locks.folder, env: runtime.env, secrets, stderr }),
  };
}
