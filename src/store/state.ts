// Runtime state: small JSON records, one file for each fact, so that processes which share the folder need no lock.
import { existsSync, linkSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toFileText } from "../base/canonical.js";
import { codeOf } from "../base/failure.js";
import type { Json } from "../base/json.js";
import { toFileName } from "./file-names.js";
import { diskFailure, parseJsonFile, readText, stampOf, writeAtomically } from "./files.js";

export type RecordKind = "drift" | "pins" | "approvals" | "quarantines" | "snapshots";

/** Every method throws a `Failure` when the disk does not do what it was asked. */
export interface StateStore {
  read(kind: RecordKind, server: string): Json | undefined;
  write(kind: RecordKind, server: string, record: object): void;
  /** Writes unless the record exists. Of several processes, the first wins. */
  create(kind: RecordKind, server: string, record: object): void;
  remove(kind: RecordKind, server: string): void;
  /** Changes whenever the record does. */
  stamp(kind: RecordKind, server: string): string;
  /** Where the record is on disk, if it is. */
  pathOf(kind: RecordKind, server: string): string | undefined;
}

/** Makes the folder on first use, private and hidden from git. */
export function prepareStateFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (!existsSync(join(folder, ".gitignore"))) writeFileSync(join(folder, ".gitignore"), "*\n");
  } catch (error) {
    throw diskFailure("write in", folder, error);
  }
}

export function stateInFolder(folder: string): StateStore {
  const pathOf = (kind: RecordKind, server: string): string => join(folder, kind, `${toFileName(server)}.json`);
  return {
    pathOf,
    stamp: (kind, server) => stampOf(pathOf(kind, server)),
    read(kind, server) {
      const path = pathOf(kind, server);
      const text = readText(path);
      return text === undefined ? undefined : parseJsonFile(text, path, "delete it to start afresh");
    },
    write(kind, server, record) {
      prepareStateFolder(folder);
      writeAtomically(pathOf(kind, server), toFileText(record));
    },
    create(kind, server, record) {
      const path = pathOf(kind, server);
      const draft = `${path}.${crypto.randomUUID()}`;
      prepareStateFolder(folder);
      writeAtomically(draft, toFileText(record));
      try {
        linkSync(draft, path);
      } catch (error) {
        if (codeOf(error) !== "EEXIST") throw diskFailure("write", path, error);
      } finally {
        rmSync(draft);
      }
    },
    remove(kind, server) {
      const path = pathOf(kind, server);
      try {
        if (existsSync(path)) rmSync(path, { force: true });
      } catch (error) {
        throw diskFailure("remove", path, error);
      }
    },
  };
}

export function stateInMemory(): StateStore {
  const records = new Map<string, { text: string; stamp: string }>();
  let writes = 0;
  const store: StateStore = {
    pathOf: () => undefined,
    stamp: (kind, server) => records.get(`${kind}/${server}`)?.stamp ?? "absent",
    read(kind, server) {
      const record = records.get(`${kind}/${server}`);
      return record && (JSON.parse(record.text) as Json);
    },
    write: (kind, server, record) =>
      void records.set(`${kind}/${server}`, { text: JSON.stringify(record), stamp: String(writes++) }),
    create(kind, server, record) {
      if (!records.has(`${kind}/${server}`)) store.write(kind, server, record);
    },
    remove: (kind, server) => void records.delete(`${kind}/${server}`),
  };
  return store;
}
