// The part of the build that tsc does not do.
import { chmodSync } from "node:fs";
import { LOCKED_KEYS } from "../dist/schema/keys.js";
import { compileFormats } from "./compile-formats.js";

compileFormats(LOCKED_KEYS);
chmodSync("dist/cli/main.js", 0o755);
