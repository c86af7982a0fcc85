import { execFile } from "node:child_process";
import { basename, dirname } from "node:path";
import { promisify } from "node:util";
import { attempt, Failure, toFailure } from "../base/failure.js";
import { LIMITS } from "../base/limits.js";
import { readText, stampOf, toText } from "./files.js";
import { type Lock, parseLock } from "./lock.js";

/** The lock in force. One that does not load never replaces the last good one. */
export interface LockSource {
  /** Names the source in messages. */
  readonly label: string;
  /** What relative paths in the lock start from. */
  readonly folder: string;
  /** Cheap enough for every call. It returns the same object until the lock changes. */
  current(): Lock;
  /** Looks again now, and gives the reason if the newest lock does not load. */
  reload(): Promise<Failure | undefined>;
  /** For a lock in git: the commit that the ref points at now, and when it was made. */
  revision?(): Promise<{ commit: string; date: string }>;
  /** Each is called once for each new lock, with the reason if it did not load. */
  readonly listeners: Set<(failure: Failure | undefined) => void>;
}

export function fixedLock(lock: Lock, folder: string): LockSource {
  return {
    label: "the lock",
    folder,
    listeners: new Set(),
    current: () => lock,
    reload: () => Promise.resolve(undefined),
  };
}

/** Looks at the file's stamp on each use: file watchers miss symlink swaps and network disks. */
export function lockInFile(path: string): LockSource {
  let stamp = stampOf(path);
  let lock = parseLock(readText(path), path);
  let failure: Failure | undefined;
  const source: LockSource = {
    label: path,
    folder: dirname(path),
    listeners: new Set(),
    current() {
      const latest = stampOf(path);
      if (latest === stamp) return lock;
      stamp = latest;
      const loaded = attempt(() => parseLock(readText(path), path));
      failure = loaded instanceof Failure ? loaded : undefined;
      if (!(loaded instanceof Failure)) lock = loaded;
      for (const listener of source.listeners) listener(failure);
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

const REF_POLL_MS = 1000;

/** The lock as a git ref has it, followed as the ref moves. Nothing is fetched. simple-git is too heavy for `run`. */
export async function lockInRevision(path: string, ref: string): Promise<LockSource> {
  const label = `${basename(path)} at ${ref}`;
  const git = (...args: string[]): Promise<Buffer> => gitIn(dirname(path), args);
  const resolveRef = async (): Promise<string> => {
    // Anyone who can push could make a tag "origin/main", and git would prefer it to the remote's branch.
    for (const name of ref === "HEAD" ? [ref] : [`refs/remotes/${ref}`, ref]) {
      const commit = await git("rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`).catch(
        () => undefined,
      );
      if (commit) return commit.toString().trim();
    }
    throw new Failure("bad-ref", `git finds no revision "${ref}" from ${dirname(path)}; fetch it, or correct --ref`);
  };
  const loadAt = async (at: string): Promise<Lock> => {
    const bytes = await git("cat-file", "blob", `${at}:./${basename(path)}`).catch(() => {
      throw new Failure("no-lock", `${ref} holds no ${basename(path)}; merge the lock and fetch, or leave out --ref`);
    });
    return parseLock(toText(bytes, label), label);
  };

  let commit = await resolveRef();
  let lock = await loadAt(commit);
  let failure: Failure | undefined;
  let looking: Promise<Failure | undefined> = Promise.resolve(undefined);
  const look = async (): Promise<Failure | undefined> => {
    const before = { commit, message: failure?.message };
    try {
      commit = await resolveRef();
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
    listeners: new Set(),
    current: () => lock,
    reload: () => (looking = looking.then(look)),
    revision: async () => ({
      commit,
      date: (await git("show", "--no-patch", "--no-show-signature", "--format=%cI", commit)).toString().trim(),
    }),
  };
  const poll = (): void => void setTimeout(() => void source.reload().then(poll), REF_POLL_MS).unref();
  poll();
  return source;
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
