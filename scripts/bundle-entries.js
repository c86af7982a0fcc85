// Replaces the compiled entries of `run` and `check` with bundles of our own modules; src/cli/main.ts says why.
// Dependencies stay outside, where an audit of node_modules sees them and an update reaches them.
import { rmSync } from "node:fs";
import { build } from "rolldown";

rmSync("dist/chunks", { recursive: true, force: true });
for (const command of ["run", "check"]) {
  await build({
    input: `dist/cli/${command}-entry.js`,
    platform: "node",
    external: /^[^./](?!:)/,
    preserveEntrySignatures: false,
    // Every file stays two folders below the package's root, which is how base/package.ts finds it.
    output: { dir: "dist", entryFileNames: "cli/[name].js", chunkFileNames: `chunks/${command}-[name].js` },
  });
}
