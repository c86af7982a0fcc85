import type { Environment } from "../base/variables.js";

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

/** The part of our environment that a server's process gets. */
export function inheritedFrom(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => isInherited(name)));
}
