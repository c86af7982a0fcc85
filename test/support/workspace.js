// A temporary project, and the built CLI as a real process in it. Everything ends with the test.
import { execFileSync, spawn } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(ROOT, "dist/cli/main.js");
export const SCRIPTED_SERVER = join(ROOT, "test/support/scripted-server.js");

/** The entry file of a reference server: everything, filesystem or memory. */
export const referenceServer = (name) => join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

export const tool = (name, fields = {}) => ({
  name,
  description: `Does ${name}.`,
  inputSchema: { type: "object", properties: {} },
  ...fields,
});

export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    // In a container without an init process, nobody reaps an orphan.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export class Workspace {
  #children = [];

  constructor(files = {}) {
    this.dir = realpathSync(mkdtempSync(join(tmpdir(), "mcp-baseline-test-")));
    const author = {
      GIT_AUTHOR_NAME: "Tester",
      GIT_AUTHOR_EMAIL: "tester@example.com",
      GIT_COMMITTER_NAME: "Tester",
      GIT_COMMITTER_EMAIL: "tester@example.com",
    };
    // Nothing of the machine's own set-up, such as GITHUB_TOKEN, a git config or a keychain, reaches a test.
    this.env = {
      PATH: process.env.PATH,
      HOME: join(this.dir, ".home"),
      GIT_CONFIG_NOSYSTEM: "1",
      UV_PYTHON_DOWNLOADS: "never",
      MCP_BASELINE_KEYCHAIN: "off",
      ...author,
    };
    for (const [path, content] of Object.entries(files)) this.write(path, content);
    onTestFinished(async () => {
      for (const child of this.#children) child.kill();
      await Promise.all(this.#children.map(({ finished }) => finished));
      rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
    });
  }

  path = (...parts) => join(this.dir, ...parts);
  exists = (path) => existsSync(this.path(path));
  read = (path) => readFileSync(this.path(path), "utf8");
  json = (path) => JSON.parse(this.read(path));
  jsonLines = (path) =>
    this.exists(path)
      ? this.read(path)
          .split("\n")
          .filter(Boolean)
          .map((line) => JSON.parse(line))
      : [];
  git = (...args) =>
    execFileSync("git", args, { cwd: this.dir, env: this.env, encoding: "utf8", stdio: "pipe" }).trim();

  /** Text and bytes are written as they are, anything else as JSON. */
  write(path, content) {
    mkdirSync(dirname(this.path(path)), { recursive: true });
    writeFileSync(
      this.path(`${path}~`),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
    renameSync(this.path(`${path}~`), this.path(path));
  }

  /** Writes or rewrites what a scripted server does, and returns its launch settings. */
  script(name, script) {
    this.write(`${name}.script.json`, script);
    return { command: process.execPath, args: [SCRIPTED_SERVER, `${name}.script.json`] };
  }

  received = (name) => this.jsonLines(`${name}.script.json.received`);
  pids = (name) => this.jsonLines(`${name}.script.json.pids`);

  configure(servers, rest = {}) {
    this.write("mcp-baseline.yaml", stringify({ version: 1, ...rest, servers }, { aliasDuplicateObjects: false }));
  }

  /** Starts the CLI. `child.output` grows as it runs, and `child.finished` gives `{ code, stdout, stderr }`. */
  start(args, { env, cwd = ".", nodeArgs = [] } = {}) {
    const child = spawn(process.execPath, [...nodeArgs, CLI, ...args], {
      cwd: this.path(cwd),
      env: { ...this.env, ...env },
    });
    child.output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"])
      child[stream].setEncoding("utf8").on("data", (text) => (child.output[stream] += text));
    child.stdin.on("error", () => {});
    child.finished = new Promise((resolve) =>
      child.on("close", (code, signal) => resolve({ code: code ?? signal, ...child.output })),
    );
    this.#children.push(child);
    return child;
  }

  cli(args, options) {
    const child = this.start(args, options);
    child.stdin.end();
    return child.finished;
  }

  /** For the steps that only set a test up: throws unless the command exits 0. */
  async must(args, options) {
    const result = await this.cli(args, options);
    if (result.code !== 0) throw new Error(`${args.join(" ")} exited ${result.code}\n${result.stdout}${result.stderr}`);
    return result;
  }
}
