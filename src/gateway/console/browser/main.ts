import { type AuditLine, type Overview, read, Refused, request, type Server, token } from "./api.js";
import { showAudit } from "./audit.js";
import { button, byId, confirm } from "./dom.js";
import { type Act, showServers } from "./servers.js";

const REFRESH_MS = 2000;
const AUDIT_LINES = 30;

let refreshing = Promise.resolve();
let toolbarRole: string | undefined;

const act: Act = (path, question, body = {}) => {
  const perform = async (): Promise<string> => {
    const answer = await confirm(question);
    if (!answer) return "";
    const response = await request(path, question.asksReason ? answer : body);
    const { replica, name, served } = (await response.json()) as Pick<Overview, "replica"> & Partial<Server>;
    return `Done, on the replica ${replica}.${name === undefined ? "" : ` ${name} is ${served ? "" : "not "}served.`}`;
  };
  void perform()
    .catch((error: Error) => `Not done: ${error.message}.`)
    .then((outcome) => {
      byId("notice").textContent = outcome;
      return refresh();
    });
};

function refresh(): Promise<void> {
  return (refreshing = refreshing.then(show).catch(showProblem));
}

async function show(): Promise<void> {
  if (token.get() === null) return showSignedIn(false);
  const [overview, audit] = await Promise.all([
    read<Overview>("servers"),
    read<{ events: AuditLine[] }>(`audit?limit=${AUDIT_LINES}`),
  ]);
  const { name, role } = overview.token;
  await showServers(overview.servers, role === "developer" ? act : undefined);
  showAudit(audit.events);
  showToolbar(role);
  byId("who").textContent = `Replica ${overview.replica} · signed in as ${name} (${role})`;
  byId("problem").textContent = "";
  byId("data").classList.remove("stale");
  showSignedIn(true);
}

function showProblem(error: unknown): void {
  const isTokenBad = error instanceof Refused && [401, 403].includes(error.status);
  byId("problem").textContent = isTokenBad
    ? "That token does not open the console. It takes a viewer or a developer token."
    : "The gateway does not answer, so what is shown may be out of date.";
  byId("data").classList.add("stale");
  if (isTokenBad) signOut();
}

function showSignedIn(isSignedIn: boolean): void {
  const wasAsking = !byId("sign-in").hidden;
  for (const id of ["data", "toolbar", "who"]) byId(id).hidden = !isSignedIn;
  byId("sign-in").hidden = isSignedIn;
  if (!isSignedIn && !wasAsking) byId("token").focus();
}

function showToolbar(role: string): void {
  if (role === toolbarRole) return;
  toolbarRole = role;
  const action = (verb: string, path: string, consequence: string): HTMLElement =>
    button(verb, () => act(path, { title: `${verb}?`, verb, consequence }));
  const actions = [
    action(
      "Reload the lock",
      "reload",
      "The gateway follows the lock by itself. This reads it again now, and says if it does not load.",
    ),
    action(
      "Clear local pins",
      "schemas/clear",
      "Local approvals end, and each server with a first-use pin is trusted anew as it is now.",
    ),
  ];
  byId("toolbar").replaceChildren(...(role === "developer" ? actions : []), button("Sign out", signOut));
}

function signOut(): void {
  token.forget();
  byId("notice").textContent = "";
  showSignedIn(false);
}

/** A fragment reaches no server and no log. It is taken out of the address, so that it is not bookmarked or shared. */
function takeTokenFromAddress(): void {
  const secret = new URLSearchParams(location.hash.slice(1)).get("token");
  if (secret === null) return;
  token.set(secret);
  history.replaceState(null, "", location.pathname);
}

byId("sign-in").addEventListener("submit", (event) => {
  const field = byId<HTMLInputElement>("token");
  event.preventDefault();
  token.set(field.value.trim());
  field.value = "";
  void refresh();
});
addEventListener("hashchange", takeTokenFromAddress);
takeTokenFromAddress();
for (;;) {
  await refresh();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
}
