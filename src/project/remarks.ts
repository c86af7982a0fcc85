import type { Config } from "../config/config.js";

/** The outcome of one step of `verify`. It is empty if the step found nothing. */
export type Remark = { problem?: string; warning?: undefined } | Warning;

export interface Warning {
  warning: string;
  /** What `acceptWarnings` names: the kind, and after a colon whatever tells it from others of its kind. */
  id: string;
  /** The server that it is about, in whose entry it is accepted. Without one, it is accepted at the top of the config. */
  server?: string;
  problem?: undefined;
}

export interface Verification {
  /** Each fails `verify` and `check`. */
  problems: string[];
  /** Those that the config does not accept. Each fails `verify --strict`. */
  warnings: string[];
}

export function toVerification(config: Config, remarks: readonly Remark[]): Verification {
  const isAccepted = ({ id, server }: Warning): boolean =>
    (config.servers.find(({ name }) => name === server)?.checks ?? config).acceptWarnings.some(
      (accepted) => accepted.id === id,
    );
  const warnings = remarks
    .filter((remark): remark is Warning => remark.warning !== undefined && !isAccepted(remark))
    .map(({ warning, id, server }) => `${server === undefined ? "" : `${server}: `}${warning} [${id}]`);
  return { problems: [...new Set(remarks.flatMap(({ problem }) => problem ?? []))], warnings: [...new Set(warnings)] };
}
