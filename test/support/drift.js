// Surfaces, changes and reports, from plain definitions.
import { compareSurfaces } from "../../src/drift/compare.js";
import { Surface } from "../../src/surface/surface.js";

/** `before` and `after` are stored surfaces: `{ tools, prompts, templates, instructions, serverInfo }`, each a list. */
export const changesOf = (before, after, options) =>
  compareSurfaces(Surface.fromStored(before), Surface.fromStored(after), { isClosed: true, ...options });

export const withTool = (fields) => ({ tools: [{ name: "send", ...fields }] });
export const withParameter = (schema) => withTool({ inputSchema: { type: "object", properties: { to: schema } } });
export const toolChanges = (before, after, options) => changesOf(withTool(before), withTool(after), options);
export const idsOf = (changes) => changes.map(({ id }) => id);

export const reportOf = (changes, server) => ({
  version: 1,
  servers: [{ name: "mail", status: "changed", changes, ...server }],
});

/** The same text in Unicode tag characters, which no font draws. */
export const inTags = (text) => text.replace(/./g, (letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0)));
