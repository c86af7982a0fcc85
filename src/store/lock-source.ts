import { execFile } from "node:child_process";
import { basename, dirname } from "node:path";
import { promisify } from "node:util";
import { attempt, Failure, toFailure } from "../base/failure.js";
import { LIMITS } from "../base/limits.js";
import { commandLine, type Suggest } from "../base/words.js";
import { readText, stampOf, toText } from "./files.js";
import { type Lock, parseLock } from "./lock.js";

/** The lock in force. One that does not load never replaces the last good one. */
export interface LockSource {
  /** Names the source in messages. */
  readonly label: string;
  /** What relative paths in the lock start from. */
  readonly folder: string;
  /** The config that the lock is compiled from, if that is known. */
  readonly configFile?: string | undefined;
  readonly suggest: Suggest;
  /** Cheap enough for every call. It returns the same object until the lock changes. */
  current(): Lock;
  /** Looks again now, and gives the reason if the newest lock does not load. */
  reload(): Promise<Failure | undefined>;
  /** For a lock in git: the commit that the ref points at now, and when it was made. */
  revision?(): Promise<{ commit: string; date: string }>;
  /** Each is called once for each new lock, with the reason if it did not load. */
  readonly listeners: Set<(failure: Failure | undefined) => void>;
}

export interface LockLocation {
  file: string;
  configFile?: string | undefined;
  suggest?: Suggest;
}

export function fixedLock(lock: Lock, folder: string): LockSource {
  return {
    label: "the lock",
    folder,
    suggest: commandLine,
    listeners: new Set(),
    current: () => lock,
    reload: () => Promise.resolve(undefined),
  };
}

const POLL_MS = 1000;

/** Looks at the file's stamp on each use: file watchers miss symlink swaps and network disks. */
export function lockInFile({ file: path, configFile, suggest = commandLine }: LockLocation): LockSource {
  const read = (): Lock => parseLock(readText(path), path, suggest);
  let stamp = stampOf(path);
  let lock = read();
  let retryAt = Infinity;
  let failure: Failure | undefined;
  const source: LockSource = {
    label: path,
    folder: dirname(path),
    configFile,
    suggest,
    listeners: new Set(),
    current() {
      const latest = stampOf(path);
      const isNew = latest !== stamp;
      // A read can fail for a passing reason, such as too many open files, and the lock may hold a quarantine.
      if (!isNew && (!failure || performance.now() < retryAt)) return lock;
      stamp = latest;
      const loaded = attempt(read);
      retryAt = performance.now() + POLL_MS;
      failure = loaded instanceof Failure ? loaded : undefined;
      if (!(loaded instanceof Failure)) lock = loaded;
      if (isNew || !failure) for (const listener of source.listeners) listener(failure);
      return lock;
    },
    reload() {
      stamp = "";
      source.current();
      return Promise.resolve(failure);
    },
  };
  return source;
}

/** The lock as a git ref has it, followed as the ref moves. Nothing is fetched. simple-git is too heavy for `run`. */
export async function lockInRevision(
  { file: path, configFile, suggest = commandLine }: LockLocation,
  ref: string,
): Promise<LockSource> {
  const label = `${basename(path)} at ${ref}`;
  const git = (...args: string[]): Promise<Buffer> => gitIn(dirname(path), args);
  const loadAt = async (at: string): Promise<Lock> => {
    const bytes = await git("cat-file", "blob", `${at}:./${basename(path)}`).catch(() => {
      throw new Failure("no-lock", `${ref} holds no ${basename(path)}; merge the lock and fetch, or leave out --ref`);
    });
    return parseLock(toText(bytes, label), label, suggest);
  };

  let commit = await commitOf(ref, dirname(path));
  let lock = await loadAt(commit);
  let failure: Failure | undefined;
  let looking: Promise<Failure | undefined> = Promise.resolve(undefined);
  const look = async (): Promise<Failure | undefined> => {
    const before = { commit, message: failure?.message };
    try {
      commit = await commitOf(ref, dirname(path));
      if (commit !== before.commit || failure) lock = await loadAt(commit);
      failure = undefined;
    } catch (error) {
      failure = toFailure(error);
    }
    if (commit !== before.commit || failure?.message !== before.message)
      for (const listener of source.listeners) listener(failure);
    return failure;
  };
  const source: LockSource = {
    label,
    folder: dirname(path),
    configFile,
    suggest,
    listeners: new Set(),
    current: () => lock,
    reload: () => (looking = looking.then(look)),
    revision: async () => ({
      commit,
      date: (await git("show", "--no-patch", "--no-show-signature", "--format=%cI", commit)).toString().trim(),
    }),
  };
  keepReloading(new WeakRef(source));
  return source;
}

/** An application may load a lock for each connection. One that it has let go of must stop starting git. */
function keepReloading(source: WeakRef<LockSource>): void {
  const reload = (): unknown =>
    source
      .deref()
      ?.reload()
      .then(() => keepReloading(source));
  setTimeout(reload, POLL_MS).unref();
}

/** Anyone who can push can make a tag, which git would prefer to a branch. So branches are looked up first, and exactly. */
async function commitOf(ref: string, folder: string): Promise<string> {
  const ask = (...args: string[]): Promise<string | undefined> =>
    gitIn(folder, args).then(
      (answer) => answer.toString().trim(),
      () => undefined,
    );
  // Not rev-parse, which would take a tag named "refs/remotes/main" where there is no such branch.
  const tipOf = (branch: string): Promise<string | undefined> => ask("show-ref", "--verify", "--hash", branch);
  const [name = "", steps = ""] = ref.split(/([~^].*)/s);
  const tip =
    name === "HEAD" ? undefined : ((await tipOf(`refs/remotes/${name}`)) ?? (await tipOf(`refs/heads/${name}`)));
  if (tip && !steps) return tip;
  const commit = await ask("rev-parse", "--verify", "--quiet", "--end-of-options", `${tip ?? name}${steps}^{commit}`);
  if (commit) return commit;
  throw new Failure("bad-ref", `git finds no revision "${ref}" from ${folder}; fetch it, or correct --ref`);
}

async function gitIn(cwd: string, args: string[]): Promise<Buffer> {
  const { stdout } = await promisify(execFile)("git", args, {
    cwd,
    encoding: "buffer",
    maxBuffer: LIMITS.fileBytes,
    windowsHide: true,
  });
  return stdout;
}
