// Replaces the compiled entries of `run` and `check` with bundles; src/cli/main.ts says why.
import { copyFileSync, rmSync } from "node:fs";
import { build } from "rolldown";

// Dependencies stay outside, where an audit sees them and an update reaches them. The one exception is yaml in
// `check`: no server can start before the config is read, and yaml is some seventy files.
const EXTERNAL = { run: /^[^./](?!:)/, check: /^(?!yaml$)[^./](?!:)/ };

rmSync("dist/chunks", { recursive: true, force: true });
for (const [command, external] of Object.entries(EXTERNAL)) {
  await build({
    input: `dist/cli/${command}-entry.js`,
    platform: "node",
    external,
    preserveEntrySignatures: false,
    // What `run` loads late, `check` may need at once.
    checks: { ineffectiveDynamicImport: false },
    // Its comments would name paths of the machine that built it.
    experimental: { attachDebugInfo: "none" },
    // Every file stays two folders below the package's root, which is how base/package.ts finds it.
    output: { dir: "dist", entryFileNames: "cli/[name].js", chunkFileNames: `chunks/${command}-[name].js` },
  });
}
copyFileSync("node_modules/yaml/LICENSE", "dist/chunks/yaml.LICENSE");
