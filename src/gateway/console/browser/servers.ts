import { read, request, type Server } from "./api.js";
import { button, byId, element, localTime, type Question } from "./dom.js";

/** Asks the person, posts, and says how it went. */
export type Act = (path: string, question: Question, body?: object) => void;

const WORST_FIRST = ["changed", "pending", "unreachable", "quarantined", "unbaselined", "verified"];
const cards = new Map<string, { key: string; card: HTMLElement }>();

/** Only a card whose server has changed is drawn again, so the focus and the open folds of the others stay. */
export async function showServers(servers: Server[], act: Act | undefined): Promise<void> {
  const sorted = servers.toSorted(
    (first, second) => WORST_FIRST.indexOf(first.schema_status) - WORST_FIRST.indexOf(second.schema_status),
  );
  const focused = document.activeElement;
  const focusedName = [...cards].find(([, { card }]) => card.contains(focused))?.[0];
  for (const server of sorted) {
    const key = JSON.stringify([server, act !== undefined]);
    if (cards.get(server.name)?.key === key) continue;
    // The diff and the digest that the button approves come from one reply.
    const detailed = server.changes.length > 0 ? await read<Server>(`servers/${server.name}?html`) : server;
    cards.set(server.name, { key, card: cardOf(detailed, act) });
  }
  const list = byId("servers");
  const wanted = sorted.flatMap(({ name }) => cards.get(name)?.card ?? []);
  const counts = WORST_FIRST.map(
    (status) => [servers.filter((server) => server.schema_status === status).length, status] as const,
  );
  byId("tally").textContent = counts.flatMap((pair) => (pair[0] > 0 ? [pair.join(" ")] : [])).join(", ");
  if (wanted.length === list.children.length && wanted.every((card, index) => list.children[index] === card)) return;
  list.replaceChildren(...wanted);
  // Never onto a new button: a key that was meant for the old one must not approve something else.
  if (focusedName !== undefined)
    (focused?.isConnected ? (focused as HTMLElement) : cards.get(focusedName)?.card)?.focus({ preventScroll: true });
}

function cardOf(server: Server, act: Act | undefined): HTMLElement {
  const { name, schema_status: status, approval, mode, html } = server;
  const badges = [
    approval === "local-approval" && "local approval",
    approval === "first-use" && "first-use pin",
    mode === "audit" && "audit mode",
  ];
  const title = element(
    "h3",
    "",
    name,
    element("span", `status ${status}`, status),
    ...badges.map((badge) => badge && element("span", "badge medium", badge)),
  );
  const hasSnapshot = server.changes.length > 0 || approval === "local-approval" || approval === "first-use";
  const buttons = [
    hasSnapshot && button("Download snapshot", () => void download(name), name),
    ...(act ? actionsOf(server, act) : []),
  ];
  const changes = element("div", "");
  changes.innerHTML = html ?? "";
  const card = element(
    "section",
    "card",
    element("div", "server-head", title, element("div", "buttons", ...buttons)),
    element("p", "faint why", explain(server)),
    element("p", "faint why grants", restraintsOn(server)),
    changes,
  );
  card.tabIndex = -1;
  card.setAttribute("aria-label", name);
  return card;
}

function restraintsOn({ code, sandbox }: Server): string {
  const pinning = code === "pinned" ? "Its code is pinned." : "Its code is not pinned.";
  if (!sandbox) return pinning;
  const grants = (["read", "write", "hide", "network"] as const).flatMap((key) =>
    sandbox[key]?.length ? `${key} ${sandbox[key].join(", ")}` : [],
  );
  return `${pinning} ${sandbox.optional ? "Optional sandbox" : "Sandbox"}: ${grants.join("; ") || "nothing granted"}`;
}

function explain({
  schema_status: status,
  quarantine,
  error,
  drift_at,
  held,
  tools,
  approval,
  approved_by,
}: Server): string {
  if (quarantine)
    return `${quarantine.reason} (${quarantine.by === "lock" ? "set in the lock" : "set on this replica"})`;
  if (error) return error;
  if (drift_at)
    return `It drifted on ${localTime(drift_at)}.${held ? " It stays closed, even if it reverts, until it is approved or released." : ""}`;
  if (status === "pending") return "It has no baseline, so it is not started. Pin it, and merge the result.";
  const approved = `${tools} approved ${tools === 1 ? "tool" : "tools"}.`;
  return approval === "local-approval"
    ? `${approved} ${approved_by} approved its drift on this replica only: propose its snapshot to make that last.`
    : approved;
}

function actionsOf({ name, observed, changes, quarantine, held }: Server, act: Act): (HTMLElement | false)[] {
  const action = (verb: string, route: string, consequence: string, body?: object): HTMLElement =>
    button(
      verb,
      () =>
        act(
          `servers/${name}/${route}`,
          { title: `${verb} ${name}?`, verb, consequence, asksReason: route === "quarantine" },
          body,
        ),
      name,
    );
  const approval = `Agents on this replica will get ${observed?.slice(0, 19)}, with the changes shown, until the server's lock entry changes. This is for emergencies: the usual way is a pull request.`;
  return [
    changes.length > 0 && !quarantine && action("Approve", "approve_schema", approval, { digest: observed }),
    (quarantine ? quarantine.by === "local" : held) &&
      action(
        "Release",
        "release",
        quarantine && held
          ? "This lifts the quarantine. It stays closed for its drift."
          : "It is verified again, and served if it matches what was approved.",
        quarantine ? { quarantine: quarantine.at } : { hold: observed },
      ),
    !quarantine &&
      action("Quarantine", "quarantine", "On this replica its process ends at once, and calls in flight fail."),
  ];
}

async function download(name: string): Promise<void> {
  const href = URL.createObjectURL(await (await request(`servers/${name}/snapshot`)).blob());
  Object.assign(document.createElement("a"), { href, download: `${name}.snapshot.json` }).click();
  URL.revokeObjectURL(href);
}
