// What `verify` finds in the schemas, rules and tests of servers.
import { dirname } from "node:path";
import { attempt, Failure } from "../base/failure.js";
import type { Json } from "../base/json.js";
import { cached, once } from "../base/lazy.js";
import type { Environment } from "../base/variables.js";
import { shorten } from "../base/words.js";
import type { ServerConfig } from "../config/config.js";
import { quoted } from "../drift/change.js";
import { folderOf } from "../launch/launch.js";
import type { PastCall } from "../policy/history.js";
import { Policy } from "../policy/policy.js";
import { type CompiledRule, compileLists } from "../policy/rules.js";
import { testFault } from "../policy/tests.js";
import { inputSchemaOf } from "../policy/validation/arguments.js";
import { compileFault } from "../policy/validation/compiled-schema.js";
import { coverageWarnings } from "../policy/warnings/coverage.js";
import { afterWarnings, nameWarnings, nearMissWarnings } from "../policy/warnings/names.js";
import { orderWarnings } from "../policy/warnings/order.js";
import type { PolicyWarning } from "../policy/warnings/warning.js";
import type { Definition } from "../surface/definition.js";
import { toSelector } from "../surface/observed.js";
import type { Surface } from "../surface/surface.js";
import { approvedOf, type Project } from "./project.js";
import type { Remark } from "./remarks.js";

export function policyOf(project: Project, { name, settings }: ServerConfig, env: Environment): Policy {
  return new Policy(settings, folderOf(settings, project.lockFolder, env), { name });
}

export class PolicyRemarks {
  readonly #project: Project;
  readonly #env: Environment;
  /** Why a schema does not compile, by its text; empty if it does. Many tools share a schema. */
  readonly #schemaFaults = new Map<string, string>();
  readonly #calls = once((): PastCall[] =>
    this.#project.config.servers.flatMap((server) =>
      (this.#toolsOf(server) ?? []).map(({ name }) => ({ server: server.name, tool: name })),
    ),
  );
  readonly #unpinned = once((): string[] =>
    this.#project.config.servers.filter((server) => !this.#toolsOf(server)).map(({ name }) => name),
  );

  constructor(project: Project, env: Environment) {
    this.#project = project;
    this.#env = env;
  }

  *onServer(server: ServerConfig, approved: Surface): Generator<Remark> {
    const { name, settings, checks } = server;
    const policy = policyOf(this.#project, server, this.#env);
    const tools = approved.ofKind("tool");
    for (const tool of settings.arguments === "unchecked" ? [] : tools) {
      const fault = policy.hides(tool) ? "" : this.#schemaFault(inputSchemaOf(tool));
      const problem =
        `${name}: the input schema of ${quoted(tool.name)} does not compile (${fault}), so every call to it is refused; ` +
        `leave the tool out with "exclude", deny it with a rule, or set "arguments: unchecked" for the server`;
      yield fault === "" ? {} : { problem };
    }
    const tested = {
      name,
      approved,
      policy,
      isLeftOut: toLeftOutTest([server]),
      projectFolder: dirname(this.#project.config.file),
      calls: this.#calls,
      unpinnedServers: this.#unpinned,
    };
    for (const [index, test] of checks.tests.entries()) {
      const fault = testFault(test, tested);
      yield fault === undefined ? {} : { problem: `${name}: test ${index + 1} ${fault}` };
    }
    const pinned = tools.map((tool) => tool.name);
    for (const warning of [
      ...this.#onList(policy.lists[0] ?? [], [server]),
      ...nearMissWarnings(settings, pinned),
      ...coverageWarnings(policy, tools),
    ])
      yield { ...warning, server: name };
  }

  /** A name in `defaults.rules` need fit only one server, so nothing can be said of it while one has no baseline. */
  onDefaults(): Remark[] {
    const { servers } = this.#project.config;
    const list = compileLists({ defaultRules: servers[0]?.settings.defaultRules ?? [] }).flat();
    return list.length === 0 || this.#unpinned().length > 0 ? [] : [...this.#onList(list, servers)];
  }

  *#onList(list: readonly CompiledRule[], servers: readonly ServerConfig[]): Generator<PolicyWarning> {
    const tools = servers.flatMap((server) => this.#toolsOf(server) ?? []);
    const owners = servers.map(({ name }) => name);
    for (const rule of list) {
      yield* nameWarnings(rule, tools, toLeftOutTest(servers));
      if (rule.after) yield* afterWarnings(rule, owners, this.#calls(), this.#unpinned());
    }
    yield* orderWarnings(list, tools);
  }

  #toolsOf(server: ServerConfig): Definition[] | undefined {
    const approved = attempt(() => approvedOf(this.#project, server));
    return approved instanceof Failure ? undefined : approved?.ofKind("tool");
  }

  #schemaFault(schema: Json | undefined): string {
    return cached(this.#schemaFaults, JSON.stringify(schema ?? null), () =>
      shorten(compileFault(schema)?.message ?? "", 200),
    );
  }
}

function toLeftOutTest(servers: readonly ServerConfig[]): (tool: string) => boolean {
  return (name) => servers.some(({ settings }) => !toSelector(settings)({ kind: "tool", name }));
}
