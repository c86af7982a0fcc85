import { homedir } from "node:os";
import { inertJson } from "../../base/invisible.js";
import { count } from "../../base/words.js";
import { bypassWarnings } from "../../clients/wrap/bypass.js";
import type { Runtime } from "../../enforcer/runtime.js";
import { type ApprovalState, readApprovalState } from "../../enforcer/approval/approval-state.js";
import { EXIT, type ExitCode } from "../exit.js";
import { note, print, printRendered, warn } from "../output.js";
import { openRuntime, requireAnyServer } from "../runtime-flags.js";
import type { Args } from "../specs.js";

const AGE_UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

export async function main(args: Args<"status">): Promise<ExitCode> {
  const runtime = await openRuntime({ ...args, fetch: undefined });
  const { locks } = runtime;
  const names = requireAnyServer(runtime);
  const approvals = names.map((name) => ({
    name,
    ...readApprovalState(runtime, name),
  }));
  const revision = await locks.revision?.();
  const warnings = bypassWarnings(locks, { cwd: process.cwd(), home: homedir() });

  if (args.format === "json") {
    const servers = approvals.map(({ name, status, approved, source, drift, advice }) => ({
      name,
      status,
      approved: approved?.digest,
      approval: source,
      observed: drift?.observed,
      drift_at: drift?.at,
      message: advice,
    }));
    printRendered(
      inertJson({ version: 1, revision: revision && { ref: args.ref, ...revision }, servers, warnings }, 2),
    );
  } else {
    if (revision)
      print(
        `${locks.label} (${revision.commit.slice(0, 12)}), committed ${ageOf(revision.date)}. Fetch to get later approvals.\n`,
      );
    const width = Math.max(...names.map((name) => name.length));
    for (const approval of approvals)
      print(
        `${approval.name.padEnd(width)}  ${approval.status.padEnd(11)}  ${detailsOf(approval, runtime).join(`\n${" ".repeat(width + 15)}`)}`,
      );
    for (const warning of warnings) warn(warning);
    note(
      `\nThis is what the lock and this machine's enforcers know. To look at the live servers: ${locks.suggest("check")}`,
    );
  }
  if (approvals.some(({ status }) => status === "changed" || status === "pending")) return EXIT.needsReview;
  return approvals.some(({ status }) => status === "unreachable") ? EXIT.couldNotCheck : EXIT.ok;
}

function detailsOf(
  { name, advice, approved, source, records, drift, settings }: ApprovalState & { name: string },
  { state, locks }: Runtime,
): string[] {
  const snapshot = state.pathOf("snapshots", name);
  const origin = {
    lock: "",
    "first-use": `, pinned on this machine at first use (${records.pin?.at})`,
    "local-approval": `, by a local approval (${records.approval?.actor}, ${records.approval?.at}) that is not in the lock`,
  };
  const served =
    approved && source
      ? `${count(approved.ofKind("tool").length, "tool")}${origin[source]}`
      : "its first use will be pinned";
  return [
    advice ?? served,
    ...(drift && snapshot ? [`To review: ${locks.suggest("diff", "--from", snapshot)}`] : []),
    ...(settings.mode === "audit" ? ["It is in audit mode: only a quarantine is enforced."] : []),
  ];
}

function ageOf(date: string): string {
  const age = Date.now() - Date.parse(date);
  const [unit, size] = AGE_UNITS.find(([, length]) => age >= length) ?? AGE_UNITS[2];
  return `${count(Math.max(0, Math.floor(age / size)), unit)} ago`;
}
