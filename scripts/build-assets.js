// The part of the build that tsc does not do.
import { chmodSync, copyFileSync } from "node:fs";
import { LOCKED_KEYS } from "../dist/schema/keys.js";
import { compileFormats } from "./compile-formats.js";

compileFormats(LOCKED_KEYS);
chmodSync("dist/cli/main.js", 0o755);
const SITE_HOOK = "sandbox/network/inside/sitecustomize.py";
copyFileSync(`src/${SITE_HOOK}`, `dist/${SITE_HOOK}`);
