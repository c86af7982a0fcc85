import { isAbsolute, relative, sep, win32 } from "node:path";

/** With forward slashes, so that it is the same on every system. */
export function pathFrom(folder: string, path: string): string {
  return relative(folder, path).replaceAll(sep, "/") || ".";
}

/** A path as short as it can be said from this folder. */
export function shownFrom(folder: string, path: string): string {
  const shown = pathFrom(folder, path);
  return shown.startsWith("../../") || shown.includes(":") ? path : shown;
}

export function isInside(folder: string, path: string): boolean {
  return !/^\.\.(\/|$)/.test(pathFrom(folder, path)) && !isAbsolute(relative(folder, path));
}

/** Whether a `cwd` means the same from any folder. */
export function isAnchored(cwd: string): boolean {
  return win32.isAbsolute(cwd) || cwd.startsWith("${");
}
