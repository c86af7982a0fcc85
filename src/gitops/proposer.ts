import { isSame } from "../base/canonical.js";
import { attempt, Failure } from "../base/failure.js";
import { own } from "../base/json.js";
import { shorten } from "../base/words.js";
import type { ServerConfig } from "../config/config.js";
import { spellTarget } from "../config/release.js";
import { targetOf } from "../config/settings.js";
import { planApproval } from "../project/approval.js";
import { assess } from "../project/assess.js";
import { settingsWithCode } from "../project/code.js";
import { approvedOf, type Project, storedLock } from "../project/project.js";
import type { ServerReport } from "../report/report.js";
import { entryIdOf, toStoredEntry } from "../store/lock.js";
import type { Observed } from "../store/snapshot.js";
import { commitPlan, isUntouched, readCommits } from "./commit.js";
import type { Git } from "../git/git.js";
import type { Forge, PullRequest } from "./forges/forge.js";
import * as plans from "./proposal-plan.js";
import * as texts from "./proposal-text.js";
import type { Remote } from "./remote.js";

/** The remote as it was when the run began. */
export interface Scene {
  git: Git;
  remote: Remote;
  /** Absent when only pushing. */
  forge: Forge | undefined;
  base: { name: string; commit: string };
  /** As the base has it. Nothing in the work tree counts. */
  project: Project;
  /** The tips of our branches, by name. */
  tips: ReadonlyMap<string, string>;
  openPulls: readonly PullRequest[];
}

export interface Outcome {
  server: string;
  /** "proposed" and "waiting" mean that a pull request, or without them a branch, awaits review. */
  result: "proposed" | "waiting" | "unproposed" | "nothing" | "failed";
  says: string;
  url?: string | undefined;
}

type Result = Omit<Outcome, "server">;

const MATCHES = "matches its baseline";

/** Brings one server's branches and pull requests in line with what was observed. A run that died can be repeated. */
export class Proposer {
  readonly #scene: Scene;
  readonly #server: ServerConfig;
  readonly #observed: Observed;
  readonly #report: ServerReport;

  constructor(scene: Scene, server: ServerConfig, observed: Observed) {
    this.#scene = scene;
    this.#server = server;
    this.#observed = observed;
    this.#report = assess(scene.project, server, observed);
  }

  async run(): Promise<Result> {
    const { status, error, rejected, observed: digest } = this.#report;
    if (!isSame(this.#observed.probed, targetOf(this.#server.settings))) {
      if (this.#observed.outcome instanceof Failure) return { result: "unproposed", says: this.#otherTarget() };
      throw new Failure("other-target", this.#otherTarget());
    }
    if (error) {
      // check has reported a failed probe. Anything else is wrong with the snapshot or the base.
      if (!(this.#observed.outcome instanceof Failure)) throw new Failure(error.code, error.message);
      const why = shorten(error.message.replace(/\s+/g, " "), 300);
      return { result: "unproposed", says: `could not be checked, so nothing was opened or closed: ${why}` };
    }
    if (digest === undefined) return { result: "nothing", says: `is ${status}` };
    if (rejected) return { result: "nothing", says: "this exact drift is listed under rejected" };
    return status === "verified" ? this.#noteRevert(digest) : this.#propose(digest);
  }

  #otherTarget(): string {
    const { base, project } = this.#scene;
    const { name, settings } = this.#server;
    return (
      `it was probed with another command or URL than the config on ${base.name} has, and propose reads only that config.\n` +
      `  The snapshot: ${spellTarget(this.#observed.probed)}\n  On ${base.name}: ${spellTarget(targetOf(settings))}\n` +
      `  To propose your edit, commit it on a branch with what this writes, and open the pull request yourself: ${project.suggest("update", name)}\n` +
      `  If you edited nothing, the snapshot is old. Pull, and take a new one.`
    );
  }

  async #propose(digest: string): Promise<Result> {
    const { project, git, remote, forge, base } = this.#scene;
    const { name } = this.#server;
    const approval = planApproval(project, new Map([[name, this.#observed]]), { onlyTheirEntries: true });
    const refusal = approval.refused.get(name);
    if (refusal) throw refusal;
    const entry = toStoredEntry(settingsWithCode(project, this.#server), approvedOf(project, this.#server));
    const drift = { server: name, entryId: entryIdOf(entry), digest };
    const known = await this.#lookUp(drift);
    const plan = plans.planProposal(drift, known);

    if (plan.action === "accept-refusal") {
      const says = `${plan.pull.url} was closed by a person; quarantine the server, or reject the drift with: ${project.suggest("reject", name, "--reason", "Why")}`;
      return { result: "unproposed", says };
    }
    if (plan.action === "hold-back") {
      for (const pull of plans.openOn(known)) await this.#commentOnce(pull, texts.HELD_BACK);
      const branches = `${plans.MOST_BRANCHES} branches named ${plans.entryPrefix(drift)}*`;
      return { result: "unproposed", says: `keeps changing, and has ${branches}; give it masks, or delete them` };
    }
    if (plan.action === "wait") {
      if (plan.pull) await this.#supersedeOthers(plan.pull, known);
      return { result: "waiting", says: `${plan.pull?.url ?? plan.branch} awaits review`, url: plan.pull?.url };
    }
    const { branch } = plan;
    if (!plan.isPushed)
      await remote.push(await commitPlan(git, base.commit, approval, texts.commitMessageOf(this.#report)), branch);
    if (!forge) return { result: "proposed", says: `pushed ${branch}` };
    const stored = attempt(() => own(storedLock(project).servers, name));
    const isStale = stored instanceof Failure || !isSame(entry, stored);
    const body = texts.bodyOf(project, this.#report, { isPartial: this.#observed.partial, isStale });
    const pull = await forge.openPull({ branch, base: base.name, title: texts.titleOf(this.#report), body });
    const closed = await this.#supersedeOthers(pull, known);
    const says = `opened ${pull.url}${closed.map((old) => `, and closed ${this.#referenceTo(old)} as superseded`).join("")}`;
    return { result: "proposed", says, url: pull.url };
  }

  async #noteRevert(digest: string): Promise<Result> {
    // One client may never have been shown the drift.
    if (this.#observed.partial || this.#openPulls().length === 0) return { result: "nothing", says: MATCHES };
    const known = await this.#lookUp();
    const remarks = [MATCHES];
    for (const pull of plans.openOn(known)) {
      if (!plans.isAboutDigest(pull, digest)) {
        await this.#commentOnce(pull, texts.REVERTED);
        remarks.push(`${this.#referenceTo(pull)} stays open as evidence`);
      } else if (plans.mayClose(pull, known)) {
        await this.#close(pull, texts.APPROVED_ELSEWHERE);
        remarks.push(`closed ${this.#referenceTo(pull)}, whose definitions are approved`);
      }
    }
    return { result: "nothing", says: remarks.join("; ") };
  }

  async #supersedeOthers(current: PullRequest, known: plans.Known): Promise<PullRequest[]> {
    const others = plans.openOn(known).filter((pull) => pull.number !== current.number && plans.mayClose(pull, known));
    for (const pull of others) await this.#close(pull, texts.supersededBy(this.#referenceTo(current)));
    return others;
  }

  async #close(pull: PullRequest, notice: texts.Notice): Promise<void> {
    await this.#commentOnce(pull, notice);
    await this.#scene.forge?.closePull(pull.number, `${plans.SUPERSEDED} ${shorten(pull.title, 200)}`);
  }

  async #commentOnce({ number }: PullRequest, { marker, text }: texts.Notice): Promise<void> {
    const { forge } = this.#scene;
    if (forge && !(await forge.findComment(number, marker))) await forge.addComment(number, `${marker}\n${text}`);
  }

  #referenceTo({ number, url }: PullRequest): string {
    return this.#scene.forge?.referenceTo(number) ?? url;
  }

  #openPulls(): PullRequest[] {
    return this.#scene.openPulls.filter(({ branch }) => branch.startsWith(plans.serverPrefix(this.#server.name)));
  }

  async #lookUp(drift?: plans.Drift): Promise<plans.Known> {
    const { forge, base, tips } = this.#scene;
    const pulls = new Map(this.#openPulls().map((pull) => [pull.number, pull]));
    const inQuestion = new Set(this.#openPulls().map(({ branch }) => branch));
    for (let nth = 1; drift; nth++) {
      const name = plans.branchName(drift, nth);
      const made = (await forge?.pullsFrom(name)) ?? [];
      if (made.length === 0 && !tips.has(name)) break;
      if (made.length === 0) inQuestion.add(name);
      for (const pull of made)
        pulls.set(pull.number, {
          ...pull,
          hasConflict: pull.state === "open" && (await forge?.hasConflict(pull.number)),
        });
    }
    return { base: base.name, branches: await this.#inspectBranches(inQuestion), pulls: forge && [...pulls.values()] };
  }

  /** Old branches pile up, so only those `inQuestion` are fetched. The others are only counted. */
  async #inspectBranches(inQuestion: ReadonlySet<string>): Promise<Map<string, plans.Branch>> {
    const { git, remote, base, tips } = this.#scene;
    const ours = [...tips].filter(([name]) => name.startsWith(plans.serverPrefix(this.#server.name)));
    const ids = ours.filter(([name]) => inQuestion.has(name)).map(([, id]) => id);
    await remote.fetch(ids);
    const states = new Map<string, plans.Branch>();
    for (const commit of await readCommits(git, ids)) {
      const isMerged = (await git.ask(["merge-base", commit.id, base.commit])) === commit.id;
      states.set(commit.id, { isUntouched: isUntouched(commit), isMerged });
    }
    return new Map(ours.map(([name, id]) => [name, states.get(id) ?? { isUntouched: false, isMerged: false }]));
  }
}
