import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/workspace.js";

const LAYERS = [...readFileSync(join(ROOT, "docs/architecture.md"), "utf8").matchAll(/^\| `(?!src)(\w+)\/` /gm)].map(
  ([, folder]) => folder,
);
const layerOf = (path) => path.split("/")[0];

const SOURCES = readdirSync(join(ROOT, "src"), { recursive: true, encoding: "utf8" })
  .filter((path) => path.endsWith(".ts"))
  .map((path) => ({ path: path.replaceAll("\\", "/"), text: readFileSync(join(ROOT, "src", path), "utf8") }));

const IMPORTS = SOURCES.flatMap(({ path, text }) =>
  [...text.matchAll(/(?:\bfrom |\bimport\(|\bload\()"([^"]+)"/g)].map(([, target]) => ({
    path,
    target: target.startsWith(".") ? posix.join(posix.dirname(path), target) : target,
    isOwn: target.startsWith("."),
  })),
);

test("the table of folders is the list of folders", () => {
  expect(LAYERS.toSorted()).toEqual(readdirSync(join(ROOT, "src")).toSorted());
  expect(IMPORTS.length).toBeGreaterThan(SOURCES.length);
});

test("imports point down the table", () => {
  expect(
    IMPORTS.filter(
      ({ path, target, isOwn }) => isOwn && LAYERS.indexOf(layerOf(target)) < LAYERS.indexOf(layerOf(path)),
    ),
  ).toEqual([]);
});

test("one folder imports the SDK", () => {
  const importers = IMPORTS.filter(({ target }) => target.startsWith("@modelcontextprotocol/")).map(({ path }) =>
    posix.dirname(path),
  );
  expect(new Set(importers)).toEqual(new Set(["protocol/sdk"]));
});

test("surfaces, changes and policy are worked out without I/O", () => {
  const pure = IMPORTS.filter(({ path }) => ["surface", "drift", "policy"].includes(layerOf(path)));
  expect(pure.filter(({ target }) => /^node:(fs|net|http|child_process)/.test(target))).toEqual([]);
});

test("only entry points touch the process's arguments, environment, streams and exit code", () => {
  const isEntry = (path) => ["cli", "action", "runtime"].includes(layerOf(path));
  const touching = SOURCES.filter(({ text }) =>
    /\bprocess\.(argv|env|std(in|out|err)|exit(Code)?|cwd)\b|\bconsole\.\w+\(/.test(text),
  );
  expect(touching.map(({ path }) => path).filter((path) => !isEntry(path))).toEqual([]);
});
