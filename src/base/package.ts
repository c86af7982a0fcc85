import { fileURLToPath } from "node:url";
import { load, once } from "./lazy.js";

/** A file that ships with this package, by its path from the package's root. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export const packageVersion = once(() => (load(packageFile("package.json")) as { version: string }).version);
