import { existsSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { type SimpleGit, simpleGit } from "simple-git";
import { Failure, messageOf } from "../base/failure.js";
import { ancestorsOf, isInside } from "../base/paths.js";
import type { Environment } from "../base/variables.js";

export interface CallOptions {
  input?: string | undefined;
  env?: Environment;
}

/** A hook inherits these, and they would point git away from the folder that we name. */
const REPOSITORY_VARIABLES = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

/** One repository. Every command runs at its root, and any exit code but 0 is a failure. */
export class Git {
  readonly root: string;
  readonly env: Environment;

  private constructor(root: string, env: Environment) {
    this.root = root;
    this.env = env;
  }

  /** The repository that holds `folder`. */
  static async around(folder: string, env: Environment): Promise<Git> {
    const inherited = Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLES.includes(name)));
    const start = ancestorsOf(folder).find((candidate) => existsSync(candidate)) ?? folder;
    // Not --show-toplevel: it resolves symlinks, and our paths would no longer lie under it.
    const up = await new Git(start, inherited).run(["rev-parse", "--show-cdup"]).catch((error: unknown) => {
      throw new Failure("no-repository", `this command needs git, and a repository at ${start}\n${messageOf(error)}`);
    });
    return new Git(resolve(start, up), inherited);
  }

  /** The same repository, with more variables for each command. */
  with(env: Environment): Git {
    return new Git(this.root, { ...this.env, ...env });
  }

  /** A path as git spells it. */
  pathOf(absolute: string): string {
    if (!isInside(this.root, absolute))
      throw new Failure("outside-repository", `${absolute} is outside the git repository at ${this.root}; move it in`);
    return relative(this.root, absolute).replaceAll(sep, "/");
  }

  async run(args: readonly string[], options: CallOptions = {}): Promise<string> {
    return (await this.#call(args[0], options, (client) => client.raw([...args]))).trimEnd();
  }

  /** For commands that answer "no" by failing. */
  ask(args: readonly string[]): Promise<string | undefined> {
    return this.run(args).catch(() => undefined);
  }

  /** The contents of objects, in one process. A name is an id or `COMMIT:PATH`; one that does not exist gives nothing. */
  async readObjects(names: readonly string[]): Promise<(Buffer | undefined)[]> {
    if (names.length === 0) return [];
    const input = `${names.join("\n")}\n`;
    const output = (await this.#call("cat-file", { input }, (client) =>
      client.binaryCatFile(["--batch", "--buffer"]),
    )) as Buffer;
    let at = 0;
    return names.map(() => {
      const start = output.indexOf("\n", at) + 1;
      const [, size] = /^[0-9a-f]+ \w+ (\d+)\n$/.exec(output.toString("latin1", at, start)) ?? [];
      at = size === undefined ? start : start + Number(size) + 1;
      return size === undefined ? undefined : output.subarray(start, at - 1);
    });
  }

  /** The id of the commit that a user's `ref` names. From here on only ids reach git, so none is read as an option. */
  async findCommit(ref: string): Promise<string | undefined> {
    if (/[\n\0]/.test(ref)) return undefined;
    // Anyone who can push could make a tag "main" or "origin/main", and git would prefer it to the branch.
    const branch = ref.includes("/") ? [`refs/remotes/${ref}`, `refs/heads/${ref}`] : [`refs/heads/${ref}`];
    for (const name of ref.startsWith("HEAD") ? [ref] : [...branch, ref]) {
      const answer = await this.run(["cat-file", "--batch-check=%(objectname)"], { input: `${name}^{commit}\n` });
      if (/^[0-9a-f]+$/.test(answer)) return answer;
    }
    return undefined;
  }

  async isShallow(): Promise<boolean> {
    return (await this.run(["rev-parse", "--is-shallow-repository"])) === "true";
  }

  async #call<T>(
    command: string | undefined,
    { input, env: more }: CallOptions,
    task: (client: SimpleGit) => Promise<T>,
  ): Promise<T> {
    const env = { ...this.env, ...more };
    const client = simpleGit({
      baseDir: this.root,
      input: () => input,
      // The environment is the user's own, and holds their way to the remote, such as GIT_SSH_COMMAND.
      allowEnvironment: Object.keys(env),
      allowConfig: ["*"],
      unsafe: { allowUnsafeConfigEnvCount: true },
      // By default, output that is still in the pipe 50 ms after git's exit is lost.
      completion: { onExit: false },
      errors: (error, { exitCode }) => error ?? (exitCode === 0 ? undefined : Buffer.from(`exit code ${exitCode}`)),
    });
    try {
      return await task(client.env(env));
    } catch (error) {
      const [said = ""] = messageOf(error).split(/\n\s+at /);
      throw new Failure("git", `git ${command} failed: ${said.trim()}`, { cause: error });
    }
  }
}
