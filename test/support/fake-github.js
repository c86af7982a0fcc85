// GitHub on loopback: the part of its REST API that we use, and git over HTTP, both over one real bare repository.
// It keeps GitHub's rules: tokens and their permissions, page sizes, body limits, duplicates and rate limits.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export const TOKEN = "ghs_workflowTokenForTests0123456789";
export const REPOSITORY = "example/agents";
export const BOT = { login: "github-actions[bot]", type: "Bot" };
export const PERSON = { login: "tester", type: "User" };
/** Or git would start one more process, for housekeeping, after each commit, fetch and push. */
export const LEAN_CONFIG = "[maintenance]\nauto = false\n[receive]\nautogc = false\n[core]\nfsync = none\n";

const [OWNER] = REPOSITORY.split("/");
const refusal = (status, message, more) => ({ status, body: { message, ...more } });
const invalid = (message) => refusal(422, "Validation Failed", { errors: [{ code: "custom", message }] });
const TOO_LONG = invalid("body is too long (maximum is 65536 characters)");

export class FakeGitHub {
  pulls = [];
  comments = [];
  /** Each API request, as "METHOD /path". */
  requests = [];
  permissions = { contents: "write", pullRequests: "write" };
  allowsActionsToOpenPulls = true;
  /** Who the token belongs to. */
  user = BOT;
  #mishaps = [];

  /** Hosts an empty repository in the folder `bare`, whose name is agents.git. */
  static async start(bare, env) {
    const github = Object.assign(new FakeGitHub(), { bare, gitEnv: env });
    execFileSync("git", ["init", "--quiet", "--bare", "--template=", "--initial-branch=main", bare], { env });
    appendFileSync(join(bare, "config"), LEAN_CONFIG);
    const server = createServer((request, response) => void github.#serve(request, response)).listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => server.close().closeAllConnections());
    github.site = `http://127.0.0.1:${server.address().port}`;
    github.cloneUrl = `${github.site}/${REPOSITORY}.git`;
    github.env = { GITHUB_API_URL: `${github.site}/api/v3`, GITHUB_REPOSITORY: REPOSITORY, GITHUB_TOKEN: TOKEN };
    return github;
  }

  git = (...args) =>
    execFileSync("git", args, { cwd: this.bare, env: this.gitEnv, encoding: "utf8", stdio: "pipe" }).trim();
  branches = () => this.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n");
  commentsOn = (number) => this.comments.filter((comment) => comment.number === number);
  writes = () => this.requests.filter((request) => !request.startsWith("GET"));

  /** The next request that fits `pattern` gets `answer`; with `afterDoingIt`, it takes effect all the same. */
  failOnce(pattern, answer, { afterDoingIt = false } = {}) {
    this.#mishaps.push({ pattern, answer, afterDoingIt });
  }

  addPull({ branch, base = "main", title = "Something else", body = "", isFork = false }) {
    const number = this.pulls.length + 1;
    const head = { ref: branch, label: `${isFork ? "fork" : OWNER}:${branch}`, repo: { id: isFork ? 2 : 1 } };
    const html_url = `${this.site}/${REPOSITORY}/pull/${number}`;
    const pull = { number, html_url, title, body, head, base: { ref: base, repo: { id: 1 } } };
    this.pulls.push(Object.assign(pull, { state: "open", merged_at: null }));
    return pull;
  }

  addComment(number, body, user = PERSON) {
    const comment = { id: this.comments.length + 1, number, body, user };
    this.comments.push(comment);
    return comment;
  }

  /** Makes the commit that merging would, as refs/pull/N/merge. Throws on a conflict. */
  tryMerge({ number, head, base }) {
    const tree = this.git("merge-tree", "--write-tree", base.ref, head.ref);
    const message = `Merge pull request #${number} from ${OWNER}/${head.ref}`;
    const commit = this.git("commit-tree", tree, "-p", base.ref, "-p", head.ref, "-m", message);
    this.git("update-ref", `refs/pull/${number}/merge`, commit);
    return commit;
  }

  merge(pull) {
    this.git("update-ref", `refs/heads/${pull.base.ref}`, this.tryMerge(pull));
    Object.assign(pull, { state: "closed", merged_at: new Date().toISOString() });
  }

  async #serve(request, response) {
    const url = new URL(request.url, this.site);
    const sent = await buffer(request);
    const isApi = url.pathname.startsWith("/api/v3/");
    const answer = isApi ? this.#serveApi(request, url, sent) : await this.#serveGit(request, url, sent);
    const { status = 200, headers, body } = answer;
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
  }

  async #serveGit({ method, headers, headersDistinct }, url, sent) {
    if (headersDistinct.authorization?.length > 1) return refusal(400, 'Duplicate header: "Authorization"');
    if (headers.authorization !== `Basic ${btoa(`x-access-token:${TOKEN}`)}`) return refusal(401, "Bad credentials");
    if (url.href.includes("git-receive-pack") && this.permissions.contents !== "write")
      return refusal(403, "Write access to repository not granted.");
    const env = {
      ...this.gitEnv,
      GIT_PROJECT_ROOT: dirname(this.bare),
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: headers["git-protocol"],
      REMOTE_USER: this.user.login,
      REQUEST_METHOD: method,
      PATH_INFO: url.pathname.slice(OWNER.length + 1),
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

  #serveApi({ method, headers }, url, sent) {
    const route = `${method} ${url.pathname.slice("/api/v3".length)}`;
    this.requests.push(route);
    if (!headers["user-agent"]) return refusal(403, "Please make sure your request has a User-Agent header");
    if (headers.authorization?.split(" ")[1] !== TOKEN) return refusal(401, "Bad credentials");
    const answer = () => this.#answer(route, url, sent.length > 0 ? JSON.parse(sent) : {});
    const mishap = this.#mishaps.find(({ pattern }) => pattern.test(route));
    if (!mishap) return answer();
    this.#mishaps.splice(this.#mishaps.indexOf(mishap), 1);
    if (mishap.afterDoingIt) answer();
    return mishap.answer;
  }

  #answer(route, url, sent) {
    const forbidden = refusal(403, "Resource not accessible by integration");
    if (route === "GET /user") return this.user.type === "Bot" ? forbidden : { body: this.user };
    const local = route.replace(` /repos/${REPOSITORY}/`, " ");
    if (!route.startsWith("GET") && this.permissions.pullRequests !== "write") return forbidden;
    if (sent.body?.length > 65_536) return TOO_LONG;
    const number = Number(/\d+/.exec(local));
    const pull = this.pulls[number - 1];
    const comment = this.comments[number - 1];
    const handlers = {
      "GET pulls": () => this.#listPulls(url),
      "POST pulls": () => this.#openPull(sent),
      "GET pulls/N": () => pull && { body: { ...pull, mergeable: this.#isMergeable(pull) } },
      "PATCH pulls/N": () => pull && { body: Object.assign(pull, sent) },
      "GET issues/N/comments": () => pull && pageOf(this.commentsOn(number), url),
      "POST issues/N/comments": () => pull && { status: 201, body: this.addComment(number, sent.body, this.user) },
      "PATCH issues/comments/N": () => comment && { body: Object.assign(comment, { body: sent.body }) },
    };
    return handlers[local.replace(/\d+/, "N")]?.() ?? refusal(404, "Not Found");
  }

  #isMergeable({ head, base }) {
    const args = ["merge-tree", "--write-tree", base.ref, head.ref];
    return spawnSync("git", args, { cwd: this.bare, env: this.gitEnv }).status === 0;
  }

  #listPulls(url) {
    const { state = "open", head } = Object.fromEntries(url.searchParams);
    // GitHub ignores a `head` that does not name its owner.
    const fits = (pull) => ["all", pull.state].includes(state) && (!head?.includes(":") || pull.head.label === head);
    return pageOf(this.pulls.filter(fits).toReversed(), url);
  }

  #openPull({ head, base, title, body }) {
    if (this.user === BOT && !this.allowsActionsToOpenPulls)
      return refusal(403, "GitHub Actions is not permitted to create or approve pull requests.");
    if (![head, base].every((branch) => this.branches().includes(branch))) return invalid("head or base is invalid");
    if (!title || title.length > 256) return invalid("title is invalid");
    if (this.git("rev-list", "--count", `${base}..${head}`) === "0")
      return invalid(`No commits between ${base} and ${head}`);
    const label = `${OWNER}:${head}`;
    if (this.pulls.some((pull) => pull.state === "open" && pull.head.label === label && pull.base.ref === base))
      return invalid(`A pull request already exists for ${label}.`);
    return { status: 201, body: this.addPull({ branch: head, base, title, body }) };
  }
}

function pageOf(items, url) {
  const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), 100);
  const page = Number(url.searchParams.get("page") ?? 1);
  const next = new URL(url);
  next.searchParams.set("page", page + 1);
  return {
    headers: page * size < items.length ? { link: `<${next.href}>; rel="next"` } : {},
    body: items.slice((page - 1) * size, page * size),
  };
}
