import { Failure } from "./failure.js";

const MIB = 1024 * 1024;

export const LIMITS = {
  messageBytes: 32 * MIB,
  depth: 128,
  definitions: 10_000,
  pages: 1_000,
  definitionBytes: MIB,
  listingBytes: 128 * MIB,
  fileBytes: 256 * MIB,
  validationMs: 250,
  masksMs: 2000,
  redactionMs: 2000,
} as const;

/** How much may wait for one client or server that does not read. */
export const MOST_UNREAD_BYTES = 2 * LIMITS.messageBytes;

const NAMES: Record<keyof typeof LIMITS, string> = {
  messageBytes: "32 MiB for one message",
  depth: "128 levels of JSON nesting",
  definitions: "10,000 definitions for one server",
  pages: "1,000 pages for one server",
  definitionBytes: "1 MiB for one definition",
  listingBytes: "128 MiB for all definitions of one server",
  fileBytes: "256 MiB for one file",
  validationMs: "250 ms to validate one call, and 2 s more for each MiB of it",
  masksMs: "2 s to apply masks to one listing; give each pattern a fixed start and no nested repeats",
  redactionMs: "2 s to redact one message; give each pattern a fixed start and no nested repeats",
};

export function pastLimit(limit: keyof typeof LIMITS): Failure {
  return new Failure("limit", `past the limit of ${NAMES[limit]}`);
}
