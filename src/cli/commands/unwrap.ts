import { replaceFile } from "../../clients/files/write.js";
import { readBackup, removeBackup } from "../../clients/wrap/backups.js";
import { planUnwrap } from "../../clients/unwrap/plan.js";
import { clientFilesFor, shown } from "../client-files.js";
import { EXIT, type ExitCode } from "../exit.js";
import { note, print, warn } from "../output.js";
import { openProjectOf } from "../project-flags.js";
import { requireWrapEdit } from "../require-wrap.js";
import type { Args } from "../specs.js";

export function main(args: Args<"unwrap">): ExitCode {
  const project = openProjectOf(args);
  const { files, hasBroken } = clientFilesFor(args.files, project.config.file);
  const plans = files.map((file) => ({
    file,
    ...planUnwrap(project, file, readBackup(project.lockFolder, file.path)),
  }));
  const configEdit = requireWrapEdit(
    project,
    plans.filter(({ file, text }) => text !== file.text),
  );
  for (const { file, text, restored, rebuilt, left, exposed } of plans) {
    const place = shown(file.path);
    if (text !== file.text) {
      replaceFile(project, file.path, text);
      removeBackup(project.lockFolder, file.path);
    }
    for (const name of restored) print(`Restored ${name} in ${place}`);
    for (const name of rebuilt)
      print(`Rebuilt ${name} in ${place} from the config, since no backup has it as it is now`);
    for (const name of exposed)
      warn(`${name} in ${place} holds its token again; take that out before you commit the file`);
    for (const { name, reason } of left) note(`error: ${name} in ${place} stays wrapped: ${reason}`);
  }
  if (configEdit) {
    replaceFile(project, configEdit.path, configEdit.text);
    print(`Edited ${configEdit.summary}`);
  }
  note(
    plans.some(({ file, text }) => text !== file.text)
      ? `Restart your clients. Nothing enforces the lock for them until you run: ${project.suggest("wrap", ...args.files)}`
      : "No file changed.",
  );
  return hasBroken || plans.some(({ left }) => left.length > 0) ? EXIT.couldNotCheck : EXIT.ok;
}
