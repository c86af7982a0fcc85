// Changes as people read them: one that is repeated on many definitions is one entry.
import { canonical } from "../base/canonical.js";
import { groupBy } from "../base/lists.js";
import { count } from "../base/words.js";
import { type Change, type ChangeId, type Severity, subjectWords, worstFirst } from "../drift/change.js";
import { oneLine } from "./shown.js";
import type { Sides } from "./word-diff.js";

/** Its strings are each one line, with nothing hidden. */
export interface Entry {
  id: ChangeId;
  severity: Severity;
  /** "move_file", "the server" or "each of 14 tools". */
  subject: string;
  /** Whether the subject is a name and nothing else. */
  isNamed: boolean;
  /** "is now destructive". */
  says: string;
  /** What a repeated change applies to. Empty otherwise. */
  names: string[];
  /** Where in the definition, if the sentence leaves that open. */
  place?: string | undefined;
  /** The values, if the sentence does not say it all. */
  sides?: Sides | undefined;
  /** How many changes it stands for. */
  size: number;
}

const SAID_IN_FULL =
  /^(tool|prompt|template|instructions|parameter|server)-removed$|-(gained|lost)$|^(parameter-now|enum-value)-|^(tool-renamed|type-changed)$/;
const CUT_SHORT = /…| and \d+ more/;
const PLACED: readonly ChangeId[] = ["output-schema-changed"];

/** The worst first. `namesOnly` leaves out the text of whole new definitions, of which a first pin has hundreds. */
export function toEntries(changes: readonly Change[], { namesOnly = false } = {}): Entry[] {
  const sidesOf = (change: Change): Sides | undefined =>
    namesOnly && change.path === "" && change.kind !== "config" ? undefined : sidesWorthShowing(change);
  const groups = groupBy(changes.toSorted(worstFirst), (change) => {
    const sides = sidesOf(change);
    const sameness = change.severity === "cosmetic" ? "" : [saysOf(change), placeOf(change), sides && editOf(sides)];
    return canonical([change.id, change.kind, sameness]);
  });
  return [...groups.values()].map((group) => {
    const [first] = group;
    const names = [...new Set(group.map(({ name }) => name))];
    const sides = sidesOf(first);
    const isUniform = group.every((change) => saysOf(change) === saysOf(first));
    const spelling = `spells its ${first.id === "hint-respelled" ? "hints" : "schema"} differently, with the same meaning`;
    const place = placeOf(first);
    return {
      id: first.id,
      severity: first.severity,
      subject: names.length > 1 ? `each of ${count(names.length, first.kind)}` : oneLine(subjectWords(first)),
      isNamed: names.length === 1 && first.kind === "tool",
      says: names.length > 1 && first.id === "tool-added" ? "is new" : isUniform ? oneLine(saysOf(first)) : spelling,
      names: names.length > 1 ? names.map(oneLine) : [],
      place: place && oneLine(place),
      sides: sides && group.some(({ before }) => before !== first.before) ? editOf(sides) : sides,
      size: group.length,
    };
  });
}

function saysOf(change: Change): string {
  return change.message.slice(subjectWords(change).length + 1);
}

function sidesWorthShowing({ id, severity, message, before, after }: Change): Sides | undefined {
  if (severity === "cosmetic" || (before === undefined && after === undefined)) return undefined;
  if (id.startsWith("extra-properties-") && (after === undefined || typeof after === "boolean")) return undefined;
  return SAID_IN_FULL.test(id) && (after === undefined || !CUT_SHORT.test(message)) ? undefined : { before, after };
}

function placeOf({ id, severity, path, message }: Change): string | undefined {
  const isOpen = severity === "critical" || PLACED.includes(id) || message.includes("…");
  return isOpen && path !== "" ? path : undefined;
}

/** The same words after different texts are the same edit. */
function editOf(sides: Sides): Sides {
  const { before, after } = sides;
  const isAppended = typeof before === "string" && typeof after === "string" && after.startsWith(before);
  return isAppended ? { before: "…", after: `…${after.slice(before.length)}` } : sides;
}
