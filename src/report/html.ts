import { createHash } from "node:crypto";
import { groupBy } from "../base/lists.js";
import { SEVERITIES } from "../drift/change.js";
import { renderChangesHtml } from "./html-changes.js";
import { PAGE_STYLESHEET, STYLESHEET } from "./html-style.js";
import { escapeMarkup, escapeRevealed } from "./markup.js";
import type { Occasion, RenderOptions, Report, ServerReport } from "./report.js";
import { countChanges, remarkLines, statusWord, tally, worstServersFirst } from "./summary.js";

export { renderChangesHtml, STYLESHEET };

/** One page that needs nothing else, and whose policy lets it run and load nothing. */
export function renderHtml(report: Report, { occasion }: RenderOptions = {}): string {
  const style = STYLESHEET + PAGE_STYLESHEET;
  const hash = createHash("sha256").update(style).digest("base64");
  const problems = (report.problems ?? []).map((problem) => `<li>${escapeMarkup(problem)}</li>`);
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-${hash}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>mcp-baseline report</title>
<style>${style}</style>
</head>
<body>
<header><h1>mcp-baseline report</h1><p class="tally">${escapeMarkup(tally(report, occasion))}</p></header>
${filterHtml(report)}
<main>
${problems.length > 0 ? `<section class="problems"><h2>Problems</h2><ul>${problems.join("\n")}</ul></section>` : ""}
${worstServersFirst(report.servers)
  .map((server) => serverHtml(server, occasion))
  .join("\n")}
</main>
</body>
</html>
`;
}

function filterHtml({ servers }: Report): string {
  const bySeverity = groupBy(
    servers.flatMap(({ changes }) => changes),
    ({ severity }) => severity,
  );
  // Without `autocomplete`, a browser would carry a hidden severity over to the next report under this name.
  const boxes = SEVERITIES.toReversed()
    .filter((severity) => bySeverity.has(severity))
    .map(
      (severity) =>
        `<label class="${severity}"><input type="checkbox" id="show-${severity}" autocomplete="off" checked> ` +
        `${severity} <b>${bySeverity.get(severity)?.length}</b></label>`,
    );
  return boxes.length > 0
    ? `<div class="filter" role="group" aria-label="Severities">Show ${boxes.join(" ")}</div>`
    : "";
}

function serverHtml(server: ServerReport, occasion: Occasion | undefined): string {
  const { name, status, changes, approved, observed } = server;
  const remark = remarkLines(server, occasion).join("\n");
  const digests = Object.entries(changes.length > 0 ? { before: approved, after: observed } : {}).flatMap(
    ([label, digest]) => (digest ? `<span>${label} <code>${escapeMarkup(digest)}</code></span>` : []),
  );
  return [
    `<section class="server"><h2>${escapeMarkup(name)} <span class="status ${status}">${statusWord(status, occasion)}</span>`,
    `${changes.length > 0 ? ` <small>${countChanges(changes)}</small>` : ""}</h2>`,
    remark && `<p class="remark">${escapeRevealed(remark)}</p>`,
    digests.length > 0 ? `<p class="digests">${digests.join(" ")}</p>` : "",
    renderChangesHtml(changes),
    "</section>",
  ].join("");
}
