// GitLab on loopback: its APIs of merge requests and notes, and git over HTTP. The project is in a subgroup, and the
// instance under a path. It obeys quick actions and closing words wherever they stand, and works out conflicts late.
import { GitHost, pageOf } from "./git-host.js";
import { Workspace } from "./workspace.js";

const TOKEN = "glpat-tokenForTests0123456789";
const PROJECT = "platform/ai/agents";
const [BOT, PERSON] = [{ id: 7 }, { id: 8 }];
const refusal = (status, message) => ({ status, body: { message } });

export class FakeGitLab extends GitHost {
  mergeRequests = [];
  /** The quick actions and closing words that it has been sent. */
  obeyed = [];
  /** The next API requests get these answers. */
  mishaps = [];

  static async start() {
    const box = new Workspace();
    const gitlab = Object.assign(new FakeGitLab(), { bare: box.path("agents.git"), gitEnv: box.env });
    await gitlab.open((request, url, sent) => gitlab.#serve(request, url, sent));
    gitlab.cloneUrl = `${gitlab.site}/gitlab/${PROJECT}.git`;
    gitlab.personUrl = gitlab.bare;
    gitlab.env = { GITLAB_URL: `${gitlab.site}/gitlab`, GITLAB_TOKEN: TOKEN };
    return gitlab;
  }

  // What a person sees and does. The real Gitea has the same methods.
  pulls = () =>
    this.mergeRequests.map(({ title, state, description }) => ({
      title,
      body: description,
      state: state.replace("opened", "open"),
    }));
  commentsOn = (iid) => this.mergeRequests[iid - 1].notes.filter(({ system }) => !system).map(({ body }) => body);
  comment = (iid, body) => this.#addNote(this.mergeRequests[iid - 1], body, PERSON);
  close = (iid) => (this.mergeRequests[iid - 1].state = "closed");
  openFromFork = (branch) => this.#add({ source_branch: branch, target_branch: "main", title: "From a fork" }, 2);

  merge(iid) {
    const request = this.mergeRequests[iid - 1];
    const [base, head] = [request.target_branch, request.source_branch];
    const tree = this.git("merge-tree", "--write-tree", base, head);
    this.git("update-ref", `refs/heads/${base}`, this.git("commit-tree", tree, "-p", base, "-p", head, "-m", "Merge"));
    request.state = "merged";
  }

  #serve(request, url, sent) {
    const { authorization = "", "private-token": token = /^Bearer (.+)/.exec(authorization)?.[1] } = request.headers;
    const [, route] = /^\/gitlab\/api\/v4(.*)/.exec(url.pathname) ?? [];
    if (route === undefined) {
      const password = atob(authorization.slice("Basic ".length)).split(":")[1];
      return password === TOKEN ? this.serveGit(request, url, sent) : refusal(401, "HTTP Basic: Access denied");
    }
    if (token !== TOKEN) return refusal(401, "401 Unauthorized");
    return this.mishaps.shift() ?? this.#answer(request.method, route, url, sent.length > 0 ? JSON.parse(sent) : {});
  }

  #answer(method, route, url, sent) {
    if (route === "/user") return { body: BOT };
    const [, project, iid, notes = ""] =
      /^\/projects\/([^/]+)\/merge_requests(?:\/(\d+)(\/notes)?)?$/.exec(route) ?? [];
    if (decodeURIComponent(project) !== PROJECT) return refusal(404, "404 Project Not Found");
    const request = this.mergeRequests[iid - 1];
    if (iid && !request) return refusal(404, "404 Not found");
    const text = sent.description ?? sent.body ?? "";
    this.obeyed.push(...(text.match(/^\/\w+|\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#\d+/gim) ?? []));
    const handlers = {
      "GET all": () => this.#list(url),
      "POST all": () => this.#create(sent),
      "GET one": () => ({ body: this.#checked(request) }),
      "PUT one": () => ({ body: this.#update(request, sent) }),
      "GET one/notes": () => pageOf(request.notes.toReversed(), url, 20),
      "POST one/notes": () => ({ status: 201, body: this.#addNote(request, sent.body, BOT) }),
    };
    return handlers[`${method} ${iid ? "one" : "all"}${notes}`]?.() ?? refusal(405, "405 Method Not Allowed");
  }

  #list(url) {
    const { state = "all", source_branch: branch } = Object.fromEntries(url.searchParams);
    if (!["all", "opened", "closed", "locked", "merged"].includes(state)) return refusal(400, "state is invalid");
    const fits = (request) => ["all", request.state].includes(state) && (!branch || request.source_branch === branch);
    return pageOf(this.mergeRequests.filter(fits).toReversed(), url, 20);
  }

  #create(sent) {
    const { source_branch: head, target_branch: base, title } = sent;
    if (!title || title.length > 255) return refusal(400, "title is invalid");
    if (![head, base].every((branch) => this.branches().includes(branch))) return refusal(422, ["Branch is missing"]);
    const twin = this.mergeRequests.find(
      (it) =>
        it.state === "opened" && it.source_project_id === 1 && it.source_branch === head && it.target_branch === base,
    );
    if (twin) return refusal(409, [`Another open merge request already exists for this source branch: !${twin.iid}`]);
    return { status: 201, body: this.#add(sent, 1) };
  }

  #add(fields, source_project_id) {
    const iid = this.mergeRequests.length + 1;
    const web_url = `${this.env.GITLAB_URL}/${PROJECT}/-/merge_requests/${iid}`;
    const request = {
      ...fields,
      id: 1000 + iid,
      iid,
      web_url,
      state: "opened",
      source_project_id,
      target_project_id: 1,
    };
    this.mergeRequests.push(Object.assign(request, { has_conflicts: false, notes: [] }));
    return request;
  }

  #checked(request) {
    const hasConflicts = !this.canMerge(request.target_branch, request.source_branch);
    const isLate = hasConflicts && request.detailed_merge_status === undefined;
    request.detailed_merge_status = isLate ? "checking" : hasConflicts ? "conflict" : undefined;
    return {
      detailed_merge_status: "mergeable",
      ...JSON.parse(JSON.stringify(request)),
      has_conflicts: hasConflicts && !isLate,
    };
  }

  #update(request, { title = request.title, state_event }) {
    if (title !== request.title) this.#addNote(request, "changed title", BOT).system = true;
    return Object.assign(request, { title, state: state_event === "close" ? "closed" : request.state });
  }

  #addNote(request, body, author) {
    const note = { id: request.notes.length + 1, body, author, system: false };
    request.notes.push(note);
    return note;
  }
}
