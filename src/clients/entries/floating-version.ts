import type { Target } from "../../config/settings.js";
import { programName, wordsOf } from "./command-line.js";

interface Launcher {
  /** Its name and subcommand. */
  starts: RegExp;
  /** Flags whose value is the package. */
  packageFlags: readonly string[];
  /** Whether the next word belongs to this flag. */
  takesValue: RegExp;
  isExact: RegExp;
  example(name: string): string;
}

const COMMIT = String.raw`[#@][0-9a-f]{40}\b`;

const LAUNCHERS: readonly Launcher[] = [
  {
    starts: /^(npx|pnpx|bunx|npm (exec|x)|pnpm dlx|yarn dlx|bun x) /,
    packageFlags: ["-p", "--package"],
    takesValue: /^(-[cw]|--(call|registry|cache|prefix|userconfig|loglevel|workspace|node-options|allow-build))$/,
    isExact: new RegExp(String.raw`.@v?\d+\.\d+\.\d+([-+][\w.+-]+)?$|${COMMIT}|^file:|\.tgz$`),
    example: (name) => `${name.replace(/(?<=.)@.*/, "")}@VERSION`,
  },
  {
    starts: /^(uvx|uv tool run|pipx run) /,
    packageFlags: ["--from", "--spec"],
    takesValue:
      /^(-[pwicf]|--(python|with(-\w+)?|(default-|extra-)?index(-url|-strategy)?|constraints?|find-links|env-file|directory|project|pip-args|prerelease|exclude-newer|cache-dir|(refresh|reinstall|upgrade)-package))$/,
    isExact: new RegExp(String.raw`(==|@)\d[\w.!+]*$|${COMMIT}|\.whl$`),
    example: (name) => `${name.replace(/[@=<>~!].*/, "")}==VERSION`,
  },
  {
    starts: /^(docker|podman|nerdctl) (container )?run /,
    packageFlags: [],
    takesValue:
      /^(-[evpuwlmhac]|--(?!(rm|interactive|tty|init|detach|privileged|read-only|quiet|publish-all|no-healthcheck|sig-proxy|oom-kill-disable)$)[\w-]+)$/,
    isExact: /@sha256:|:(?!latest$)[\w.-]+$/,
    example: (name) => `${name.replace(/:latest$/, "")}@sha256:DIGEST`,
  },
];

/** Why a launch may run other code tomorrow, if it may. The caller names the server. */
export function floatingLaunchWarning({ command, args }: Pick<Target, "command" | "args">): string | undefined {
  const [program = "", ...rest] = wordsOf({ command, args });
  const line = [programName(program), ...rest].join(" ");
  for (const launcher of LAUNCHERS) {
    const start = launcher.starts.exec(line)?.[0];
    if (start === undefined) continue;
    const floating = packagesIn(rest.slice(start.trim().split(" ").length - 1), launcher).find(
      // A path is the project's own code, and nothing is known of a variable.
      (name) => !launcher.isExact.test(name) && !/^([./~]|\w:[\\/])|\$\{/.test(name),
    );
    if (floating === undefined) return undefined;
    const example = /:\/\/|^github:/.test(floating) ? "a commit" : launcher.example(floating);
    return `${floating} has no exact version, so new code can hide behind the approved definitions; in the config, pin it to ${example}`;
  }
  return undefined;
}

function packagesIn(args: readonly string[], { packageFlags, takesValue }: Launcher): string[] {
  const named: string[] = [];
  const words = args.values();
  for (const word of words) {
    const [flag = "", attached] = word.split(/=(.*)/s);
    // npx then runs only what the project has installed.
    if (word === "--no-install" || word === "--no") return [];
    if (!word.startsWith("-")) return named.length > 0 ? named : [word];
    if (packageFlags.includes(flag)) named.push(attached ?? words.next().value ?? "");
    else if (takesValue.test(word)) words.next();
  }
  return named;
}
