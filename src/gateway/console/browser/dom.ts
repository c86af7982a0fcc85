export function byId<E extends HTMLElement = HTMLElement>(id: string): E {
  return document.getElementById(id) as E;
}

/** Strings become text nodes, never markup. */
export function element(
  tag: string,
  className: string,
  ...children: (Node | string | false | null | undefined)[]
): HTMLElement {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter((child): child is Node | string => Boolean(child)));
  return made;
}

export function button(label: string, onClick: () => void, subject = ""): HTMLElement {
  const made = element("button", "", label);
  if (subject) made.setAttribute("aria-label", `${label}: ${subject}`);
  made.addEventListener("click", onClick);
  return made;
}

export function localTime(iso: string): string {
  return new Date(iso).toLocaleString();
}

export interface Question {
  title: string;
  consequence: string;
  verb: string;
  asksReason?: boolean;
}

/** Resolves to the reason that was typed, if the person went ahead. */
export function confirm({
  title,
  consequence,
  verb,
  asksReason = false,
}: Question): Promise<{ reason: string } | undefined> {
  const dialog = byId<HTMLDialogElement>("confirm");
  const reason = byId<HTMLInputElement>("reason");
  byId("question").textContent = title;
  byId("consequence").textContent = consequence;
  byId("go").textContent = verb;
  byId("reason-label").hidden = !asksReason;
  byId("cancel").onclick = () => dialog.close();
  reason.value = dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "go" ? { reason: reason.value } : undefined);
  });
}
