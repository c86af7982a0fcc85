import { resolve } from "node:path";
import { attempt, Failure } from "../base/failure.js";
import { mapValues } from "../base/json.js";
import type { Secrets } from "../base/secrets.js";
import { type Environment, expand } from "../base/variables.js";
import type { Dial } from "./channel.js";
import type { Remote } from "./http-client.js";
import { HttpChannel } from "./http.js";
import { SseChannel } from "./sse.js";
import { openStdio } from "./stdio.js";

export interface OAuthSettings {
  clientId: string;
  clientSecret: string;
  issuer: string;
  scope?: string | undefined;
}

/** How to reach a server, with `${VAR}` references unexpanded. */
export interface Launch {
  command?: string | undefined;
  args: string[];
  env: Record<string, string>;
  cwd: string;
  url?: string | undefined;
  transport: "http" | "sse";
  headers: Record<string, string>;
  oauth?: OAuthSettings | undefined;
}

export interface LaunchContext {
  /** What `cwd` is relative to: the lock's folder. */
  folder: string;
  env: Environment;
  secrets: Secrets;
  stderr?: ((line: string) => void) | undefined;
}

// What launchers need. Anything else in our environment may be someone else's secret.
const INHERITED = new RegExp(
  "^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TMPDIR|TEMP|TMP|TZ|LANG|LANGUAGE|LC_[A-Z]+|XDG_[A-Z]+_(HOME|DIRS?)" +
    "|(HTTPS?|ALL|NO)_PROXY|NODE_USE_ENV_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE" +
    "|(WAYLAND_)?DISPLAY|XAUTHORITY|DOCKER_(HOST|CONTEXT|CONFIG|CERT_PATH|TLS_VERIFY)" +
    "|(LOCAL)?APPDATA|COMSPEC|HOME(DRIVE|PATH)|PATHEXT|PROCESSOR_ARCHITECTURE|PROGRAM(DATA|FILES|FILES\\(X86\\))" +
    "|SYSTEM(DRIVE|ROOT)|USER(NAME|PROFILE)|WINDIR)$",
  "i",
);

export function isInherited(variable: string): boolean {
  return INHERITED.test(variable);
}

export function launchOf({ command, args, env, cwd, url, transport, headers, oauth }: Launch): Launch {
  return { command, args, env, cwd, url, transport, headers, oauth };
}

/** Every setting that may hold a reference. */
export function templatesOf({ command, args, env, cwd, url, headers, oauth }: Launch): string[] {
  const templates = [
    command,
    ...args,
    ...Object.values(env),
    cwd,
    url,
    ...Object.values(headers),
    oauth?.clientId,
    oauth?.clientSecret,
    oauth?.issuer,
    oauth?.scope,
  ];
  return templates.filter((template) => template !== undefined);
}

/** The server's working folder. With an unset variable in it no server starts, so no call is judged by the stand-in. */
export function folderOf({ cwd }: Launch, folder: string, env: Environment): string {
  const expanded = attempt(() => expand(cwd, env));
  return resolve(folder, expanded instanceof Failure ? cwd : expanded);
}

export function toDial(launch: Launch, { folder, env, secrets, stderr }: LaunchContext): Dial {
  const value = (template: string): string => expand(template, env);
  if (launch.url === undefined) {
    const inherited = Object.fromEntries(Object.entries(env).filter(([name]) => isInherited(name)));
    const program = {
      command: value(launch.command ?? ""),
      args: launch.args.map(value),
      cwd: resolve(folder, value(launch.cwd)),
      env: { ...inherited, ...mapValues(launch.env, value) },
    };
    return (events) => openStdio(program, events, { redact: secrets.redact, stderr });
  }
  const { oauth } = launch;
  const remote: Remote = {
    url: toHttpUrl(value(launch.url), launch.url),
    // A token that was stored from a file often ends in a line break, which no header can hold.
    headers: mapValues(launch.headers, (template) => value(template).trim()),
    oauth: oauth && {
      clientId: value(oauth.clientId),
      clientSecret: value(oauth.clientSecret),
      issuer: value(oauth.issuer),
      scope: oauth.scope && value(oauth.scope),
    },
    secrets,
  };
  return (events) => new (launch.transport === "sse" ? SseChannel : HttpChannel)(remote, events);
}

function toHttpUrl(url: string, template: string): URL {
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return new URL(url);
  throw new Failure("bad-url", `${template} does not give an http or https URL`);
}
