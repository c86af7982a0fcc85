// GitHub on loopback: the part of its REST API that we use, and git over HTTP, both over one real bare repository.
// It keeps GitHub's rules: tokens and their permissions, page sizes, body limits, duplicates and rate limits.
import { GitHost, pageOf } from "./git-host.js";

export const TOKEN = "ghs_workflowTokenForTests0123456789";
export const REPOSITORY = "example/agents";
export const BOT = { login: "github-actions[bot]", type: "Bot" };
export const PERSON = { login: "tester", type: "User" };

const [OWNER] = REPOSITORY.split("/");
const refusal = (status, message, more) => ({ status, body: { message, ...more } });
const invalid = (message) => refusal(422, "Validation Failed", { errors: [{ code: "custom", message }] });
const TOO_LONG = invalid("body is too long (maximum is 65536 characters)");

export class FakeGitHub extends GitHost {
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
    await github.open((request, url, sent) => github.#serve(request, url, sent));
    github.cloneUrl = `${github.site}/${REPOSITORY}.git`;
    github.env = { GITHUB_API_URL: `${github.site}/api/v3`, GITHUB_REPOSITORY: REPOSITORY, GITHUB_TOKEN: TOKEN };
    return github;
  }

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

  #serve(request, url, sent) {
    return url.pathname.startsWith("/api/v3/")
      ? this.#serveApi(request, url, sent)
      : this.#serveGit(request, url, sent);
  }

  async #serveGit({ method, headers, headersDistinct }, url, sent) {
    if (headersDistinct.authorization?.length > 1) return refusal(400, 'Duplicate header: "Authorization"');
    if (headers.authorization !== `Basic ${btoa(`x-access-token:${TOKEN}`)}`)
      return { ...refusal(401, "Bad credentials"), headers: { "www-authenticate": 'Basic realm="GitHub"' } };
    if (url.href.includes("git-receive-pack") && this.permissions.contents !== "write")
      return refusal(403, "Write access to repository not granted.");
    return this.serveGit({ method, headers }, url, sent);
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
      "GET pulls/N": () => pull && { body: { ...pull, mergeable: this.canMerge(pull.base.ref, pull.head.ref) } },
      "PATCH pulls/N": () => pull && { body: Object.assign(pull, sent) },
      "GET issues/N/comments": () => pull && pageOf(this.commentsOn(number), url),
      "POST issues/N/comments": () => pull && { status: 201, body: this.addComment(number, sent.body, this.user) },
      "PATCH issues/comments/N": () => comment && { body: Object.assign(comment, { body: sent.body }) },
    };
    return handlers[local.replace(/\d+/, "N")]?.() ?? refusal(404, "Not Found");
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
