import { inertJson } from "../../base/invisible.js";
import { count, shorten } from "../../base/words.js";
import type { ServerConfig } from "../../config/config.js";
import { argumentsOf, typeWords } from "../../policy/declared-arguments.js";
import type { Policy } from "../../policy/policy.js";
import { type Action, hintsOf, labelOf, type RuleLabel, ruleWords } from "../../policy/rules.js";
import { summarise } from "../../policy/summary.js";
import { selectServers } from "../../project/observe.js";
import { policyOf } from "../../project/policy-remarks.js";
import { approvedOf, type Project } from "../../project/project.js";
import { lockProblems } from "../../project/verify.js";
import { oneLine } from "../../report/shown.js";
import type { Hint, Rule } from "../../schema/config.js";
import type { Definition } from "../../surface/definition.js";
import { EXIT, type ExitCode } from "../exit.js";
import { print, printRendered, warn } from "../output.js";
import { openProjectOf } from "../project-flags.js";
import type { Args } from "../specs.js";

type ListedRule = RuleLabel & { action: Action } & Omit<Rule, Action | "id">;

interface ListedTool {
  name: string;
  arguments: { name: string; type: string | undefined; required: boolean }[];
  hints: Hint[];
  policy: Action | "conditional";
  outcomes: Action[];
  rules: ListedRule[];
}

export function main({ server, format, ...flags }: Args<"tools">): ExitCode {
  const project = openProjectOf(flags);
  const servers = selectServers(project, server === undefined ? [] : [server]).map((config) => {
    const policy = policyOf(project, config, process.env);
    const approved = approvedOf(project, config);
    const tools = approved?.ofKind("tool").map((tool) => toListedTool(tool, policy)) ?? [];
    return { name: config.name, notice: noticeOn(project, config, approved !== undefined), tools };
  });
  for (const problem of lockProblems(project)) warn(`this is not yet what is enforced: ${problem}`);
  if (format === "json") printRendered(inertJson({ version: 1, servers }, 2));
  else
    print(
      servers
        .map(({ name, notice, tools }) =>
          [`${name}: ${count(tools.length, "tool")}${notice ? `. ${notice}` : ""}`, ...tools.flatMap(linesOf)].join(
            "\n",
          ),
        )
        .join("\n\n"),
    );
  return EXIT.ok;
}

function noticeOn({ suggest }: Project, { name, settings }: ServerConfig, isPinned: boolean): string | undefined {
  if (settings.quarantined !== undefined) return "It is quarantined, so none is served.";
  if (!isPinned) return `It has no baseline; pin it with: ${suggest("update", name)}`;
  return settings.mode === "audit" ? "It is in audit mode, so no rule refuses or asks." : undefined;
}

function toListedTool(tool: Definition, policy: Policy): ListedTool {
  const { outcomes, rules } = summarise(policy, tool);
  return {
    name: tool.name,
    arguments: argumentsOf(tool).map(({ name, schema, isRequired }) => ({
      name,
      type: typeWords(schema),
      required: isRequired,
    })),
    hints: hintsOf(tool),
    policy: outcomes.length === 1 ? (outcomes[0] as Action) : "conditional",
    outcomes,
    rules: rules.map((rule) => {
      const { when, unless, anyArgument, hints, carries, after, limit, reason } = rule.written;
      const conditions = { when, unless, anyArgument, hints, carries, after, limit, reason } as Rule;
      return { ...labelOf(rule), action: rule.action, ...conditions };
    }),
  };
}

function linesOf({ name, arguments: declared, hints, outcomes, rules }: ListedTool): string[] {
  const parameters = declared.map(
    (argument) => `${argument.name}${argument.required ? "" : "?"}${argument.type ? `: ${argument.type}` : ""}`,
  );
  const verdict = outcomes.join() === "deny" ? "deny, so it is not listed" : outcomes.toReversed().join(" or ");
  return [
    `  ${shorten(name, 200)}(${shorten(parameters.join(", "), 2000)})`,
    `    hints:  ${(hints.includes("writes") ? hints : ["read-only", ...hints]).join(", ")}`,
    `    policy: ${verdict}`,
    ...rules.map(({ rule, ruleList, ruleId, action, reason, ...conditions }) => {
      const clauses = Object.entries(conditions)
        .filter(([, value]) => value !== undefined)
        .map(([key, value]) => `${key} ${typeof value === "string" ? value : JSON.stringify(value)}`);
      const words = [action, ...clauses].join(", ");
      return `      ${ruleWords({ rule, ruleList, ruleId })}: ${words}${reason ? ` (${reason})` : ""}`;
    }),
  ].map(oneLine);
}
