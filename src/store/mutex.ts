import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, Failure } from "../base/failure.js";
import { discard, diskFailure, readText } from "./files.js";

const PATIENCE_MS = 60_000;
const POLL_MS = 25;
/** A holder writes its id at once. A file that stays empty for this long was left by one that was killed. */
const EMPTY_MS = 1000;

/** Runs `work` while no other command writes this project, so that two at once cannot drop each other's entries. */
export async function exclusively<T>(lockFile: string, work: () => T): Promise<T> {
  const marker = `${lockFile}.busy`;
  const deadline = Date.now() + PATIENCE_MS;
  while (!take(marker)) {
    if (Date.now() > deadline)
      throw new Failure("busy", `another command is writing this project; if none is, delete ${marker}`);
    if (isAbandoned(marker)) discard(marker);
    await sleep(POLL_MS);
  }
  try {
    return work();
  } finally {
    discard(marker);
  }
}

/** For work that pauses, and need not be done twice. Gives the way to let go, or nothing if another process is at it. */
export function tryToHold(marker: string, longestMs: number): (() => void) | undefined {
  const heldSince = statSync(marker, { throwIfNoEntry: false })?.mtimeMs;
  if (heldSince !== undefined && (isAbandoned(marker) || Math.abs(Date.now() - heldSince) > longestMs)) discard(marker);
  return take(marker) ? () => discard(marker) : undefined;
}

function take(marker: string): boolean {
  try {
    mkdirSync(dirname(marker), { recursive: true });
    writeFileSync(marker, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    discard(marker);
    throw diskFailure("write in", dirname(marker), error);
  }
}

function isAbandoned(marker: string): boolean {
  const pid = Number(readText(marker));
  if (!(pid > 0)) return Date.now() - (statSync(marker, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) > EMPTY_MS;
  // In a container every command has the same id. `work` never pauses, so the holder is not this process.
  if (pid === process.pid) return true;
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    // The holder may have left in good order, and another taken its place, since we read the file.
    return codeOf(error) === "ESRCH" && Number(readText(marker)) === pid;
  }
}
