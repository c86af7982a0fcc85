import {
  appendFileSync,
  closeSync,
  fstatSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { join } from "node:path";
import { attempt, codeOf, Failure } from "../base/failure.js";
import { inertJson } from "../base/invisible.js";
import { isObject, type JsonObject } from "../base/json.js";
import { parseJson } from "../base/json-text.js";
import { diskFailure } from "./files.js";
import { prepareStateFolder } from "./state.js";

const CURRENT = "audit.jsonl";
const ROTATED = /^audit\..+\.jsonl$/;
const ROTATE_AT_BYTES = 10 * 1024 * 1024;
const ROTATED_KEPT_BYTES = 5.5 * ROTATE_AT_BYTES;
const TAIL_BYTES = 1024 * 1024;

/** One append for each line, straight to the file: processes can share it, and an exit has nothing to flush. */
export function appendAudit(folder: string, line: object): void {
  const path = join(folder, CURRENT);
  try {
    const size = statSync(path, { throwIfNoEntry: false })?.size;
    prepareStateFolder(folder);
    if (size !== undefined && size >= ROTATE_AT_BYTES) rotate(folder);
    // A full disk leaves half a line, which must not spoil this one.
    const start = /[^\n]/.test(tailOf(path, 1)) ? "\n" : "";
    appendFileSync(path, `${start}${inertJson(line)}\n`, { mode: 0o600 });
  } catch (error) {
    throw error instanceof Failure ? error : diskFailure("write", path, error);
  }
}

/** The last lines, oldest first. */
export function recentAudit(folder: string, most: number): JsonObject[] {
  const lines = [...rotatedFiles(folder).slice(-1), CURRENT].flatMap((name) => tailOf(join(folder, name)).split("\n"));
  return lines
    .slice(-most - 2)
    .flatMap((line) => {
      const parsed = attempt(() => parseJson(line));
      return !(parsed instanceof Failure) && isObject(parsed.value) ? [parsed.value] : [];
    })
    .slice(-most);
}

/**
 * Two processes may rotate at once, and the second then moves a file that has only just begun. So the new name is
 * unique, and what is kept goes by size: counting files would let the small ones push the history out.
 */
function rotate(folder: string): void {
  const time = new Date().toISOString().replace(/[-:.]/g, "");
  try {
    renameSync(join(folder, CURRENT), join(folder, `audit.${time}-${crypto.randomUUID().slice(0, 8)}.jsonl`));
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
  }
  let bytes = 0;
  for (const [age, name] of rotatedFiles(folder).toReversed().entries()) {
    bytes += statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0;
    if (age > 0 && bytes > ROTATED_KEPT_BYTES) rmSync(join(folder, name), { force: true });
  }
}

function rotatedFiles(folder: string): string[] {
  const names = statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : [];
  return names.filter((name) => ROTATED.test(name)).toSorted();
}

function tailOf(path: string, bytes = TAIL_BYTES): string {
  if (!statSync(path, { throwIfNoEntry: false })) return "";
  const file = openSync(path, "r");
  try {
    const { size } = fstatSync(file);
    const tail = Buffer.alloc(Math.min(size, bytes));
    readSync(file, tail, 0, tail.length, size - tail.length);
    return tail.toString();
  } finally {
    closeSync(file);
  }
}
