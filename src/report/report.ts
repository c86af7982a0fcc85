import type { FailureCode } from "../base/failure-codes.js";
import type { Change, Severity } from "../drift/change.js";
import type { Status } from "../surface/status.js";

export const FORMATS = ["text", "json", "markdown", "sarif", "junit", "html"] as const;
export type Format = (typeof FORMATS)[number];

/** What `check` or `diff` found. The JSON format is this value, and every other format is rendered from it. */
export interface Report {
  version: 1;
  servers: ServerReport[];
  /** What `verify` found wrong with the project's files. Each needs review. */
  problems?: string[] | undefined;
  /** How many configured servers are absent from `servers`, because others were named or they are in another shard. */
  notChecked?: number | undefined;
}

export interface ServerReport {
  name: string;
  status: Status;
  /** Absent where nothing is said of it, as by `diff`. */
  code?: "pinned" | "unpinned" | undefined;
  approved?: string | undefined;
  observed?: string | undefined;
  /** The worst first. */
  changes: ReportedChange[];
  error?: { code: FailureCode; message: string } | undefined;
  /** Present when the config lists `observed` under `rejected`. */
  rejected?: { reason?: string | undefined } | undefined;
  /** The reason for a quarantine. */
  quarantined?: string | undefined;
}

export interface ReportedChange extends Change {
  /** The baseline file or the config that the change is about, from the repository's root, with forward slashes. */
  file?: string | undefined;
}

/** The command whose result is shown. To `check` a server is "verified" or "pending"; to the others, "unchanged" or "new". */
export type Occasion = "check" | "diff" | "update";

export interface RenderOptions {
  /** The default is "check". */
  occasion?: Occasion | undefined;
  /** For JUnit: milder changes pass. */
  failOn?: Severity | undefined;
  /** For SARIF: the config, from the repository's root, where a result stands that is about no one file. */
  config?: string | undefined;
  /** For text. */
  colour?: boolean | undefined;
  /** For text and Markdown: leave nothing out, and fold nothing. */
  full?: boolean | undefined;
  /** For text: what shows all that was left out. The default is `--full`. */
  fullCommand?: string | undefined;
  /** For Markdown, in bytes of UTF-8, which are never fewer than its characters. */
  maxLength?: number | undefined;
}
