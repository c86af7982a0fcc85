// What the fake forges share: one real bare repository, served over HTTP on loopback.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** Or git would start one more process, for housekeeping, after each commit, fetch and push. */
export const LEAN_CONFIG = "[maintenance]\nauto = false\n[receive]\nautogc = false\n[core]\nfsync = none\n";

/** It needs `bare`, the repository's folder, and `gitEnv`. */
export class GitHost {
  /** `serve(request, url, sent)` gives `{ status, headers, body }`. */
  async open(serve) {
    execFileSync("git", ["init", "--quiet", "--bare", "--template=", "--initial-branch=main", this.bare], {
      env: this.gitEnv,
    });
    appendFileSync(join(this.bare, "config"), LEAN_CONFIG);
    const answer = async (request, response) => {
      const {
        status = 200,
        headers,
        body,
      } = await serve(request, new URL(request.url, this.site), await buffer(request));
      response.writeHead(status, { "content-type": "application/json", ...headers });
      response.end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
    };
    const server = createServer((request, response) => void answer(request, response)).listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => server.close().closeAllConnections());
    this.site = `http://127.0.0.1:${server.address().port}`;
  }

  git = (...args) =>
    execFileSync("git", args, { cwd: this.bare, env: this.gitEnv, encoding: "utf8", stdio: "pipe" }).trim();
  branches = () => this.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n");
  canMerge = (base, head) =>
    spawnSync("git", ["merge-tree", "--write-tree", base, head], { cwd: this.bare, env: this.gitEnv }).status === 0;

  async serveGit({ method, headers }, url, sent) {
    const { bare, gitEnv } = this;
    const env = {
      ...gitEnv,
      GIT_PROJECT_ROOT: dirname(bare),
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: headers["git-protocol"],
      REMOTE_USER: "tester",
      REQUEST_METHOD: method,
      PATH_INFO: url.pathname.slice(url.pathname.indexOf(`/${basename(bare)}/`)),
      QUERY_STRING: url.search.slice(1),
      CONTENT_TYPE: headers["content-type"],
      HTTP_CONTENT_ENCODING: headers["content-encoding"],
    };
    const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
    backend.stdin.on("error", () => {}).end(sent);
    const output = await buffer(backend.stdout);
    const end = output.indexOf("\r\n\r\n");
    const [, type = "text/plain"] = /content-type: (.*)/i.exec(output.toString("latin1", 0, end)) ?? [];
    return { headers: { "content-type": type }, body: output.subarray(end + 4) };
  }
}

export function pageOf(items, url, usualSize = 30) {
  const size = Math.min(Number(url.searchParams.get("per_page") ?? usualSize), 100);
  const page = Number(url.searchParams.get("page") ?? 1);
  const next = new URL(url);
  next.searchParams.set("page", page + 1);
  return {
    headers: page * size < items.length ? { link: `<${next.href}>; rel="next"` } : {},
    body: items.slice((page - 1) * size, page * size),
  };
}
