import { existsSync } from "node:fs";
import { relative } from "node:path";
import { attempt, Failure } from "../base/failure.js";
import { commandLine } from "../base/words.js";
import { type Entry, findClientFiles, isOff, readClientFile, userFilesIn } from "./client-file.js";
import { isEnforced } from "./command.js";

/** The entries through which a client reaches a server without the enforcer. It only reads. */
export function bypassWarnings(projectFolder: string, serverNames: readonly string[], home: string): string[] {
  const warnings: string[] = [];
  const names = new Set(serverNames);
  const entriesOf = (path: string): Entry[] => {
    const file = attempt(() => readClientFile(path, { project: projectFolder, home }));
    if (!(file instanceof Failure)) return file.entries.filter((entry) => !isOff(entry));
    warnings.push(`cannot tell whether a client bypasses the enforcer: ${file.message}`);
    return [];
  };

  const projectFiles = findClientFiles([projectFolder]);
  for (const path of projectFiles) {
    for (const { name, value } of entriesOf(path)) {
      names.add(name);
      if (isEnforced(value)) continue;
      const remedy = serverNames.includes(name) ? commandLine("wrap") : commandLine("wrap", "--dry-run");
      const advice = serverNames.includes(name) ? "route it through with" : "see what it takes with";
      warnings.push(`${name} in ${relative(projectFolder, path)} bypasses the enforcer; ${advice}: ${remedy}`);
    }
  }
  // A user's other servers are their own business. One of the same name can take the place of the project's.
  for (const path of userFilesIn(home).filter((found) => existsSync(found) && !projectFiles.includes(found))) {
    for (const { name, value, keys } of entriesOf(path)) {
      if (isEnforced(value) || !(names.has(name) || keys[0] === "projects")) continue;
      warnings.push(
        `${name} in ${path} bypasses the enforcer, and can shadow the project's entry; ` +
          `remove it, or run: ${commandLine("wrap", path)}`,
      );
    }
  }
  return warnings;
}
