import { isSame } from "../base/canonical.js";
import { Failure } from "../base/failure.js";
import type { ServerConfig } from "../config/config.js";
import { targetOf } from "../config/settings.js";
import { toCandidate } from "../drift/candidate.js";
import type { Observed } from "../store/snapshot.js";
import type { Observation } from "../surface/observed.js";
import { approvedOf, type Project } from "./project.js";

/** What the baseline would be after approving `observed`. Throws the reason if there is nothing to approve. */
export function candidateOf(project: Project, server: ServerConfig, observed: Observed, prune = false): Observation {
  const { outcome, probed, partial } = observed;
  if (!isSame(probed, targetOf(server.settings))) {
    const again = project.suggest("check", server.name, "--save", "snapshot.json");
    throw new Failure(
      "other-target",
      `it was probed with another command or URL than the config has now; take a new snapshot with: ${again}`,
    );
  }
  if (outcome instanceof Failure) throw outcome;
  const kept = partial || (server.checks.partial && !prune) ? approvedOf(project, server) : undefined;
  return toCandidate(outcome, server.settings, kept);
}
