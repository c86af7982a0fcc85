import { existsSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Failure } from "../../base/failure.js";
import { groupBy, uniqueBy } from "../../base/lists.js";
import { commandLine } from "../../base/words.js";
import { floatingLaunchWarning } from "../../clients/floating.js";
import { type InitPlan, planInit, requiredVariables } from "../../clients/init.js";
import { checkAction, secretName } from "../../clients/workflows.js";
import { CONFIG_FILE } from "../../config/names.js";
import { applyPlan } from "../../store/file-plan.js";
import { ancestorsOf } from "../../store/files.js";
import { prepareStateFolder } from "../../store/state.js";
import { namedClientFiles, projectClientFiles, shown } from "../client-files.js";
import { EXIT, type ExitCode } from "../exit.js";
import { note, print, warn } from "../output.js";
import type { Args } from "../specs.js";

export function main({ from, action, config }: Args<"init">): ExitCode {
  checkAction(action);
  const configFile = config === undefined ? repositoryConfig() : namedConfig(config);
  const named = namedClientFiles(from, configFile);
  const empty = named.find(({ entries }) => entries.length === 0);
  if (empty) throw new Failure("no-servers", `no server was found in ${shown(empty.path)}`);
  const found = projectClientFiles(configFile);
  const files = uniqueBy([...found.files, ...named], ({ path }) => realpathSync(path));

  const plan = planInit(configFile, files, action);
  const { schema, writes, root } = plan;
  const existing = new Set(writes.map(({ path }) => path).filter((path) => existsSync(path)));
  applyPlan(root, { writes, removals: [] });
  if (schema) {
    prepareStateFolder(dirname(schema.path));
    applyPlan(root, { writes: [schema], removals: [] });
  }

  reportServers(plan);
  for (const { path } of writes) print(`${existing.has(path) ? "Added to" : "Wrote"} ${shown(path)}`);
  if (writes.length === 0) print("Nothing is new, so no file changed.");
  reportWhatIsLeft(plan, action);

  const flags = config === undefined ? [] : ["--config", config];
  const hasServers = plan.config.servers.length > 0;
  if (hasServers) {
    note(`\nNext, pin what the servers advertise:  ${commandLine("update", ...flags)}`);
    note(
      `Then put the enforcer in front of them: ${commandLine("wrap", ...(from.length > 0 ? files.map(({ path }) => shown(path)) : []), ...flags)}`,
    );
  } else {
    note(
      `\nNo server was found. Import another client config with --from, or list your servers in ${shown(configFile)}.`,
    );
    note(`Then pin them: ${commandLine("update", ...flags)}`);
  }
  return found.hasBroken || (files.length > 0 && !hasServers) ? EXIT.couldNotCheck : EXIT.ok;
}

/** A config above the repository, or above a folder that is in none, belongs to another project. */
function repositoryConfig(): string {
  const folders = ancestorsOf(process.cwd());
  const top = folders.findIndex((folder) => existsSync(join(folder, ".git")));
  const candidates = folders.slice(0, top + 1).map((folder) => join(folder, CONFIG_FILE));
  return candidates.find((file) => existsSync(file)) ?? resolve(CONFIG_FILE);
}

function namedConfig(flag: string): string {
  const folder = ancestorsOf(dirname(resolve(flag))).find((path) => existsSync(path)) ?? "";
  return join(realpathSync(folder), resolve(flag).slice(folder.length));
}

function reportServers({ matches, skipped }: InitPlan): void {
  for (const [server, group] of groupBy(
    matches.filter(({ isNew }) => isNew),
    (match) => match.server,
  )) {
    const places = group.map(
      ({ file, entry }) => shown(file.path) + (entry.name === server ? "" : ` (as "${entry.name}")`),
    );
    print(`Imported ${server} from ${places.join(", ")}`);
  }
  for (const { file, entry, reason } of skipped)
    warn(`${entry.name} in ${shown(file.path)} was not imported: ${reason}`);
  for (const { file, entry, server } of matches.filter(({ differs }) => differs))
    note(`${entry.name} in ${shown(file.path)} differs from ${server} in the config, which is kept as it is`);
}

function reportWhatIsLeft({ matches, config, writes }: InitPlan, action: string | undefined): void {
  const added = uniqueBy(
    matches.filter(({ isNew }) => isNew),
    ({ server }) => server,
  );
  for (const { server, remarks } of added) for (const remark of remarks) warn(`${server}: ${remark}`);
  for (const { name, settings } of config.servers) {
    const floating = floatingLaunchWarning(settings);
    if (floating) warn(`${name}: ${floating}`);
  }
  const variables = added.flatMap(({ server, launch, sources, file }) =>
    requiredVariables([launch]).map((name) => {
      const origin = {
        token: `the token written in ${shown(file.path)}`,
        prompt: `what ${file.client.name} asks you for`,
        file: "",
      };
      const kind = sources.get(name)?.kind;
      const secret = secretName(name) === name ? "" : `; on GitHub, name the secret ${secretName(name)}`;
      return { name, line: `  ${name}  for ${server}${kind ? `: ${origin[kind]}` : ""}${secret}` };
    }),
  );
  if (variables.length > 0) {
    note("\nSet these variables here, and as secrets in CI:");
    for (const { line } of uniqueBy(variables, ({ name }) => name)) note(line);
  }
  if (action === undefined && writes.some(({ path }) => path.endsWith(".yml")))
    note("\nThe workflows run the installed mcp-baseline: add a step that installs it on the runner.");
}
