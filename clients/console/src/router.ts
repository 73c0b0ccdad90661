/** Every view has a URL. */
import { signal } from "@preact/signals";

export const url = signal(new URL(location.href));

/** Escapes an address or an id, but leaves its usual punctuation readable. */
const escape = (text: string) =>
  encodeURIComponent(text).replaceAll(/%(2F|3A|40)/g, (code) => decodeURIComponent(code));

export const paths = {
  inbox: "/inbox",
  answered: "/inbox/answered",
  ask: (id: string) => `/inbox/${escape(id)}`,
  sessions: "/sessions",
  waits: "/waits",
  session: (name: string, tab = "") => `/sessions/${escape(name)}${tab && `/${tab}`}`,
  messages: "/messages",
  message: (id: string) => `/messages/${escape(id)}`,
  maintenance: "/maintenance",
  settings: "/settings",
};

export function segments(): string[] {
  const parts = url.value.pathname.split("/").filter(Boolean);
  try {
    return parts.map(decodeURIComponent);
  } catch {
    return parts;
  }
}

export function navigate(path: string): void {
  if (path !== location.pathname + location.search) history.pushState(null, "", path);
  url.value = new URL(location.href);
}

export const parameter = (name: string) => url.value.searchParams.get(name) ?? "";

/** The present URL with one parameter changed. An empty value removes it. */
export function withParameter(name: string, value: string): string {
  const next = new URL(url.value);
  if (value) next.searchParams.set(name, value);
  else next.searchParams.delete(name);
  return next.pathname + next.search;
}

/** Changes a filter, without a step in the browser's history. */
export function setParameter(name: string, value: string): void {
  history.replaceState(null, "", withParameter(name, value));
  url.value = new URL(location.href);
}

export function startRouter(): void {
  // The fragment may hold a sign-in code.
  if (location.pathname === "/") history.replaceState(null, "", paths.inbox + location.hash);
  url.value = new URL(location.href);
  addEventListener("popstate", () => (url.value = new URL(location.href)));
  addEventListener("click", (event) => {
    if (event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    const link = event.target instanceof Element ? event.target.closest("a:not([target])") : null;
    const path = link?.getAttribute("href");
    if (!path?.startsWith("/")) return;
    event.preventDefault();
    navigate(path);
  });
}
