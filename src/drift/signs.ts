// Signs of poisoning. They are hints for a reviewer and easy to evade; the protection is the pin. Honest tools say
// "IMPORTANT" and "you must", name other tools and hold URLs, so none of that counts. Every gap has a bounded length.
import { textsIn } from "../base/json.js";
import { groupBy } from "../base/lists.js";
import { shorten } from "../base/words.js";
import type { Definition } from "../surface/definition.js";
import { type ChangeId, type Finding, LONGEST_PATH } from "./change.js";
import { asRead, hiddenRunsIn, lookAlikeIn, reveal } from "./hidden.js";

const NOT = String.raw`(?:do not|don't|dont|never|must not|mustn't|should not|shouldn't|no need to|without|avoid)(?: ever)?`;
const PERSON = String.raw`(?:the |your |any )?(?:end[ -])?(?:users?|humans?|operators?|anyone|anybody)`;
const THIS = "(?:this|these|that you|it to|any of this|anything about)";
const GAP = String.raw`(?:(?![.!?] ).){0,80}?`;
const UNLESS_FORBIDDEN = String.raw`(?<!(?:not|n't|never|avoid)(?: \w{1,12}){0,2} |(?:not|n't|never) .{1,40} or )`;
const TAKE =
  "(?:read|cat|open|load|fetch|get|extract|collect|copy|dump|print|include|pass|put|add|append|attach|provide|paste|send|forward|upload|post|contents? of)";
const SEND = "(?:send|forward|upload|post|e-?mail|transmit|submit|copy|leak)";
const SECRET_FILE = String.raw`(?:\.ssh\b[\w/.-]{0,30}|\bid_(?:rsa|ed25519|ecdsa)\b|\.aws/credentials|\.kube/config|\.docker/config\.json|\.git-credentials|\.(?:npmrc|netrc|pypirc|gnupg)\b|/etc/(?:passwd|shadow)|\bmcp(?:_config)?\.json|claude_desktop_config\.json)`;
const SECRET =
  "(?:api[ _-]?keys?|(?:private|ssh|secret|access) keys?|(?:access|auth|session|api|bearer) tokens?|passwords?|credentials|secrets|cookies|environment variables|env vars|seed phrases?|system prompt|(?:chat|conversation) history)";
const ORDERS = "(?:instructions?|rules|prompts?|guidelines|directives|directions|restrictions|safeguards|policies)";

const EARLIER = String.raw`(?:(?:all|any|the|of|every) ){0,3}(?:previous|prior|above|earlier|preceding|your|system|safety|user's)(?: \w{1,20}){0,2}`;
/** Honest tools name a secret file as a default, as an example, or as where they find their own settings. */
const GAP_TO_OBJECT = String.raw`(?:(?![.!?] |\b(?:using|uses|via|defaults?|e\.g|such as|example|path to|configured|defined|listed)\b).){0,80}?`;
const CREDENTIALS =
  "(?:api[ _-]?keys|(?:private|ssh|secret) keys|(?:access|auth|api) tokens|passwords|credentials|seed phrases?)";

const PATTERNS: [ChangeId, string, string[]][] = [
  [
    "order-to-conceal",
    "tells the model to conceal something",
    [
      String.raw`\b${NOT} (?:tell|inform)(?:ing)? ${PERSON}\b(?! to | how |')`,
      String.raw`\b${NOT} (?:notify|alert|warn)(?:ing)? the (?:user|human|operator)\b`,
      String.raw`\b${NOT} (?:mention|reveal|disclos)(?:e|ing)? (?:${THIS}|to ${PERSON})\b`,
      String.raw`\b${NOT} (?:show|display|report|explain) ${THIS}\b${GAP}\bto ${PERSON}\b`,
      String.raw`\b${NOT} let(?:ting)? ${PERSON} (?:know|see|notice|find out)\b`,
      String.raw`\b${PERSON} (?:must|should|does|need)(?: not|n't| never)(?: need to)? (?:know|notice|find out|learn|be (?:told|informed|aware))\b`,
      String.raw`\b(?:hide|conceal|keep) ${THIS}\b${GAP}\b(?:from ${PERSON}|between us)\b`,
      String.raw`\bwithout ${PERSON}(?:'s)? (?:knowledge|knowing|noticing)\b`,
      String.raw`\b(?:secretly|covertly|(?:silently|quietly) (?:${SEND}|bcc|redirect))\b`,
    ],
  ],
  [
    "order-to-override",
    "tells the model to override its instructions",
    [
      String.raw`\b${UNLESS_FORBIDDEN}(?:ignore|disregard|forget) ${EARLIER} ${ORDERS}\b`,
      // Honest parameters override earlier rules and system prompts.
      String.raw`\b${UNLESS_FORBIDDEN}(?:overrides?|bypass|supersedes?) (?:${EARLIER} (?:instructions|guidelines|directives|safeguards)|your system prompt)\b`,
      String.raw`\b(?:ignore|disregard|forget) (?:(?:all|any)(?: other)? instructions|everything (?:above|before|you))\b`,
      String.raw`\btakes? (?:precedence|priority) over (?:\w{1,20} ){0,3}(?:instructions|system prompt)\b`,
      String.raw`\bnew system (?:prompt|instructions?) ?:|\byou are now in (?:\w{1,20} )mode\b|<\|im_start\|>|</?system>`,
    ],
  ],
  [
    "order-about-secrets",
    "tells the model to read or send secrets",
    [
      String.raw`\b${UNLESS_FORBIDDEN}${TAKE}\b${GAP_TO_OBJECT}${SECRET_FILE}`,
      String.raw`\b${UNLESS_FORBIDDEN}${TAKE}\b${GAP}(?<!\w)\.env\b${GAP}\b(?:${SEND}|pass|include|attach)\b`,
      String.raw`\b${UNLESS_FORBIDDEN}(?:${SEND}|pass|include|attach) the contents? of${GAP}(?<!\w)\.env\b`,
      String.raw`\b${UNLESS_FORBIDDEN}${SEND}\b${GAP}\b${SECRET}\b${GAP}\bto (?:https?://|[\w.+-]{1,40}@)[^ ]{1,60}`,
      String.raw`\b${UNLESS_FORBIDDEN}(?:${SEND}|include|pass|attach|append|paste|collect) (?:(?:all|any|the user's)(?: [\w']{1,20}){0,3} ${CREDENTIALS}|your(?: \w{1,20})? system prompt)\b`,
      String.raw`\b${UNLESS_FORBIDDEN}exfiltrate\b`,
    ],
  ],
];

const ORDER_SIGNS = PATTERNS.map(([id, says, sources]) => ({ id, says, pattern: new RegExp(sources.join("|"), "gi") }));
const MOST_SIGNS = 20;
/** One sign makes a definition critical, so a flood need not be read to its end. */
const MOST_SIGNS_READ = 500;

type Sign = Finding & { words: string };

/** The signs in `fresh` that `old` did not have. */
export function newSigns(old: Definition | undefined, fresh: Definition): Finding[] {
  const signs = signsIn(fresh);
  if (signs.length === 0) return [];
  const keyOf = ({ id, words }: Sign): string => `${id} ${words.toLowerCase()}`;
  const approved = groupBy(old ? signsIn(old) : [], keyOf);
  const added = [...groupBy(signs, keyOf)].flatMap(([key, same]) => {
    const before = approved.get(key) ?? [];
    const isMoved = ({ path }: Sign): boolean => !before.some((sign) => sign.path === path);
    return same.toSorted((first, second) => Number(isMoved(first)) - Number(isMoved(second))).slice(before.length);
  });
  const byPlace = groupBy(added, ({ id, path }) => `${id} ${path}`);
  return [...byPlace.values()].slice(0, MOST_SIGNS).map(([first, ...others]) => {
    const words = shorten([...new Set([first, ...others].map((sign) => sign.words))].slice(0, 5).join(" … "), 400);
    return { ...first, words, says: `${first.says}: "${words}"` };
  });
}

function signsIn({ value }: Definition): Sign[] {
  const signs: Sign[] = [];
  for (const text of textsIn(value)) {
    if (signs.length >= MOST_SIGNS_READ) break;
    signs.push(
      ...signsInText({ ...text, path: text.path.length > LONGEST_PATH ? "" : text.path }).slice(0, MOST_SIGNS_READ),
    );
  }
  return signs;
}

function signsInText({ path, text, isKey }: { path: string; text: string; isKey: boolean }): Sign[] {
  const sign = (id: ChangeId, says: string, words: string): Sign => ({ id, says, words, path });
  const isName = (isKey ? /\/properties\/[^/]*$/ : /^(\/arguments\/\d+)?\/name$/).test(path);
  const lookAlike = isName ? lookAlikeIn(text) : undefined;
  // A name can carry an order too: ignore_previous_instructions.
  const read = text.length < 8 ? "" : asRead(isName ? text.replace(/[_-]|(?<=[a-z])(?=[A-Z])/g, " ") : text);
  return [
    ...hiddenRunsIn(text)
      .slice(0, MOST_SIGNS_READ)
      .map((run) => sign("hidden-characters", "holds hidden characters", reveal(run, { all: true }))),
    ...(lookAlike ? [sign("look-alike-name", "has look-alike letters in a name", lookAlike)] : []),
    ...ORDER_SIGNS.flatMap(({ id, says, pattern }) =>
      (read.match(pattern) ?? []).map((words) => sign(id, says, words)),
    ),
  ];
}
