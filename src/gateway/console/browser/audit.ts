import type { AuditLine } from "./api.js";
import { byId, element, localTime } from "./dom.js";

let shown = "";

export function showAudit(lines: AuditLine[]): void {
  if (JSON.stringify(lines) === shown) return;
  shown = JSON.stringify(lines);
  const rows = lines
    .toReversed()
    .map((line) =>
      element(
        "tr",
        "",
        ...[localTime(line.time), line.event, line.server, detailsOf(line)].map((text) => element("td", "", text)),
      ),
    );
  byId("audit").replaceChildren(...rows);
}

function detailsOf({ status, reason, tool, rule, actor, digest }: AuditLine): string {
  // A client chose the tool's name, and may have put invisible characters in it.
  const name = tool && String(tool).replace(/[\p{C}\p{Default_Ignorable_Code_Point}]/gu, "\ufffd");
  return [name, reason ?? status, rule && `rule ${rule}`, actor && `by ${actor}`, digest && String(digest).slice(0, 19)]
    .filter(Boolean)
    .join(" · ");
}
