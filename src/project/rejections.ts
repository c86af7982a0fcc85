import { withRejection } from "../config/edit.js";
import type { Rejection } from "../schema/config.js";
import { readText } from "../store/files.js";
import { changeProject, type Project } from "./project.js";

/** Rejections are not in the lock, so only the config is written. */
export async function addRejection(project: Project, server: string, rejection: Required<Rejection>): Promise<void> {
  await changeProject(project, ({ config: { file } }) => {
    const text = withRejection(readText(file, { keepBom: true }) ?? "", file, server, rejection);
    return { writes: [{ path: file, text }], removals: [] };
  });
}
