// Runtime state: small JSON records, one file for each fact, so that processes which share the folder need no lock.
import { existsSync, linkSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toFileText } from "../base/canonical.js";
import { codeOf } from "../base/failure.js";
import type { Json } from "../base/json.js";
import { toFileName } from "./file-names.js";
import { diskFailure, parseJsonFile, readText, stampOf, writeAtomically } from "./files.js";

export type Shelf = "drift" | "pins" | "approvals" | "quarantines" | "snapshots";

/** Every method throws a `Failure` when the disk does not do what it was asked. */
export interface StateStore {
  read(shelf: Shelf, server: string): Json | undefined;
  write(shelf: Shelf, server: string, record: object): void;
  /** Writes unless the record exists. Of several processes, the first wins. */
  create(shelf: Shelf, server: string, record: object): void;
  remove(shelf: Shelf, server: string): void;
  /** Changes whenever the record does. */
  stamp(shelf: Shelf, server: string): string;
  /** Where the record is on disk, if it is. */
  pathOf(shelf: Shelf, server: string): string | undefined;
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
  const pathOf = (shelf: Shelf, server: string): string => join(folder, shelf, `${toFileName(server)}.json`);
  return {
    pathOf,
    stamp: (shelf, server) => stampOf(pathOf(shelf, server)),
    read(shelf, server) {
      const path = pathOf(shelf, server);
      const text = readText(path);
      return text === undefined ? undefined : parseJsonFile(text, path, "delete it to start afresh");
    },
    write(shelf, server, record) {
      prepareStateFolder(folder);
      writeAtomically(pathOf(shelf, server), toFileText(record));
    },
    create(shelf, server, record) {
      const path = pathOf(shelf, server);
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
    remove(shelf, server) {
      const path = pathOf(shelf, server);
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
    stamp: (shelf, server) => records.get(`${shelf}/${server}`)?.stamp ?? "absent",
    read(shelf, server) {
      const record = records.get(`${shelf}/${server}`);
      return record && (JSON.parse(record.text) as Json);
    },
    write: (shelf, server, record) =>
      void records.set(`${shelf}/${server}`, { text: JSON.stringify(record), stamp: String(writes++) }),
    create(shelf, server, record) {
      if (!records.has(`${shelf}/${server}`)) store.write(shelf, server, record);
    },
    remove: (shelf, server) => void records.delete(`${shelf}/${server}`),
  };
  return store;
}
