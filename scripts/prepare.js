// Builds the package when npm installs or packs it.
import { execSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";

const { npm_config_global, npm_config_location, _PACOTE_NO_PREPARE_: gitUrl } = process.env;

if (gitUrl && (npm_config_global === "true" || npm_config_location === "global")) await mendGlobalInstall();
else execSync("npm run build", { stdio: "inherit" });

/**
 * For a git URL, npm runs a second `npm install` in a temporary clone, to get the build tools. That one inherits
 * --global, so it gets none. Instead it replaces the half-installed package, dependencies and all, with a link to the
 * clone, which is about to be deleted. This undoes both; npm then runs this script again to build.
 */
async function mendGlobalInstall() {
  const folder = join(
    process.env.npm_config_global_prefix,
    process.platform === "win32" ? "" : "lib",
    "node_modules/mcp-baseline",
  );
  const isLinked = existsSync(folder) && realpathSync(folder) === realpathSync(".");
  if (isLinked) {
    rmSync(folder);
    mkdirSync(folder, { recursive: true });
  }
  await import("./install-for-build.js");
  if (!isLinked) return;
  rmSync(join(folder, "node_modules"), { recursive: true, force: true, maxRetries: 5 });
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  for (const [path, { dev }] of Object.entries(packages))
    if (path !== "" && !dev && existsSync(path))
      cpSync(path, join(folder, path), { recursive: true, verbatimSymlinks: true });
}
