import { isSame } from "../base/canonical.js";
import type { Json } from "../base/json.js";
import { type Change, type ChangeId, quoted, SEVERITY_OF } from "./change.js";

/** An entry of a client's config that is switched on. */
export interface ClientEntry {
  isWrapped: boolean;
  ref?: string | undefined;
  /** Whatever else decides what it starts. It may hold a token, so it is compared and never shown. */
  launch: Json;
}

/** A side is absent when that revision has no such entry, or has it switched off. */
export function compareClientEntry(
  file: string,
  name: string,
  before: ClientEntry | undefined,
  after: ClientEntry | undefined,
): Change[] {
  const change = (id: ChangeId, says: string): Change[] => [
    { id, severity: SEVERITY_OF[id], kind: "config", name, path: "", message: `${quoted(name)} in ${file} ${says}` },
  ];
  if (!after) return [];
  if (!before?.isWrapped && after.isWrapped)
    return change(
      "client-entry-wrapped",
      `goes through the enforcer${after.ref === undefined ? ", with the lock of the work tree" : `, with the lock of ${quoted(after.ref)}`}`,
    );
  if (!before) return change("client-entry-added", "is new, and bypasses the enforcer");
  if (before.isWrapped && !after.isWrapped) return change("client-entry-unwrapped", "now bypasses the enforcer");
  if (before.ref !== undefined && before.ref !== after.ref)
    return change("client-ref-changed", `no longer follows ${quoted(before.ref)}`);
  return isSame(before.launch, after.launch) ? [] : change("client-entry-changed", "starts in another way");
}

/** A file that cannot be read may start anything. */
export function unreadableClientFile(file: string): Change {
  const id = "client-entry-changed";
  return {
    id,
    severity: SEVERITY_OF[id],
    kind: "config",
    name: file,
    path: "",
    message: `${file} can no longer be read`,
  };
}
