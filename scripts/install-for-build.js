// Installs, from the lock, only what building and running need. The test tools include third-party servers, which have
// no place in a job that holds a write token.
import { execSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";

const BUILDERS = /^(typescript|rolldown|@types\/.*)$/;

const original = readFileSync("package.json", "utf8");
const manifest = JSON.parse(original);
const builders = Object.entries(manifest.devDependencies).filter(([name]) => BUILDERS.test(name));
// npm can omit all dev dependencies or none, but it skips whatever in the lock nothing asks for.
writeFileSync("package.json", JSON.stringify({ ...manifest, devDependencies: Object.fromEntries(builders) }));
try {
  execSync("npm ci --global=false --location=project --ignore-scripts --include=dev --no-audit --no-fund", {
    stdio: "inherit",
  });
} finally {
  writeFileSync("package.json", original);
}
