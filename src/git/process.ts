// The one place that starts git. `run` loads it, so it uses no library.
import { execFile, spawnSync } from "node:child_process";
import { codeOf, Failure } from "../base/failure.js";
import { LIMITS } from "../base/limits.js";
import type { Environment } from "../base/variables.js";

export interface GitOptions {
  cwd: string;
  env: Environment;
  input?: string | undefined;
}

/** A hook inherits these, and they would point git away from the folder that we name. */
const REPOSITORY_VARIABLES = new Set(["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"]);

/** One batch may hold several files of the largest size. */
const SHARED_OPTIONS = { maxBuffer: 4 * LIMITS.fileBytes, windowsHide: true } as const;

export function withoutRepositoryVariables(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLES.has(name)));
}

/** What git writes to stdout. Any exit code but 0 is a failure. */
export function runGit(args: readonly string[], { cwd, env, input }: GitOptions): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const child = execFile(
      "git",
      args,
      { ...SHARED_OPTIONS, cwd, env, encoding: "buffer" },
      (error, stdout, stderr) => {
        if (!error) return resolve(stdout);
        const said = stderr.toString().trim() || describe(error, cwd);
        reject(new Failure("git", `git ${args[0]} failed: ${said}`, { cause: error }));
      },
    );
    // Git may exit without reading it, and then its exit code says why.
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** For a quick, local question whose answer may be an exit code. The code is null if git did not run. */
export function runGitSync(args: readonly string[], cwd: string): { status: number | null; stdout: string | null } {
  return spawnSync("git", args, { ...SHARED_OPTIONS, cwd, encoding: "utf8" });
}

function describe(error: Error, cwd: string): string {
  return codeOf(error) === "ENOENT" ? `git is not installed, or ${cwd} does not exist` : error.message.trim();
}
