/**
 * Invisible, private-use and bidirectional characters, and controls above ASCII, as the body of a character class.
 * The ranges are spelled out because Unicode properties differ between Node releases, and stored bytes must not.
 */
export const INVISIBLE =
  String.raw`\u007f-\u00a0\u00ad\u034f\u061c\u115f\u1160\u1680\u17b4\u17b5\u180b-\u180f\u2000-\u200f\u2028-\u202f` +
  String.raw`\u205f-\u206f\u2800\u3164\ue000-\uf8ff\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffc\ufffe\uffff` +
  String.raw`\u{13430}-\u{1343f}\u{1bca0}-\u{1bca3}\u{1d173}-\u{1d17a}\u{e0000}-\u{e0fff}\u{f0000}-\u{10ffff}`;

/** ASCII controls other than tab and line feed, and halves of surrogate pairs. */
export const CONTROL = String.raw`\u0000-\u0008\u000b-\u001f\ud800-\udfff`;

const INVISIBLE_CHARACTER = new RegExp(`[${INVISIBLE}]`, "gu");
const UNSAFE_CHARACTER = new RegExp(`[${CONTROL}${INVISIBLE}]`, "gu");

/** JSON text with the same value, and `\u` escapes for what a reader could not see. */
export function escapeInvisible(json: string): string {
  return json.replace(INVISIBLE_CHARACTER, (character) =>
    character
      .split("")
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
      .join(""),
  );
}

export function codePointLabel(character: string): string {
  return `<U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}>`;
}

/** CI runners obey `::command::` at the start of a line, and `##[command]` or `##vso[command]` anywhere. */
export function defuseCommands(text: string): string {
  return text.replace(/^([^\S\n]*):(?=:)/gm, "$1\\:\\").replace(/##(?=\w{0,8}\[)/g, "#\\#\\");
}

/** Text that is safe in a terminal and in a CI log. */
export function inert(text: string): string {
  return defuseCommands(text.replace(UNSAFE_CHARACTER, codePointLabel));
}

/** JSON that is safe in a terminal and in a CI log, and parses to the same value. */
export function inertJson(value: unknown, indent?: number): string {
  return escapeInvisible(JSON.stringify(value, null, indent)).replace(/#(?=#\w{0,8}\[)/g, "\\u0023");
}
