/** Signing in and out, and what the token may do. */
import { signal } from "@preact/signals";
import { api } from "./client.ts";
import { type GetServerResponse, Role } from "./protos.ts";
import { load, save, storageKey } from "./storage.ts";

export const server = signal<GetServerResponse | undefined>(undefined);

/** Why the sign-in link did not work, if it did not. */
export const linkProblem = signal("");

const linkCode = () => new URLSearchParams(location.hash.slice(1)).get("sign-in");

/** Trades the code of a sign-in link for a token. */
export async function redeemLink(): Promise<void> {
  const code = linkCode();
  if (code === null) return;
  history.replaceState(null, "", location.pathname + location.search);
  try {
    const response = await fetch("/v1/sign-in", {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ code }),
    });
    const answer: { token?: string; message?: string } = await response.json();
    if (answer.token) save("token", answer.token);
    else if (response.status === 401)
      linkProblem.value = "That link has been used, or has expired.";
    else linkProblem.value = answer.message ?? "That link did not work.";
  } catch {
    linkProblem.value = "Turnwire did not answer, so that link could not be used.";
  }
}

/** Starts afresh when the token changes, so that nothing read with the old one stays. */
export function reloadOnNewToken(): void {
  addEventListener("hashchange", () => linkCode() !== null && location.reload());
  addEventListener("storage", ({ key }) => {
    if (key === null || key === storageKey("token")) location.reload();
  });
}

export async function readServer(): Promise<void> {
  server.value = await api.operations.getServer({});
}

/** False before sign-in, and under `--no-auth`. */
export const hasToken = () => load("token") !== null;

export async function revokeToken(): Promise<void> {
  await api.operations.revokeToken({ name: server.value?.token?.name }, { timeoutMs: 5000 });
}

export function forgetToken(): void {
  save("token", null);
  location.assign("/");
}

/** The sender of this token's mail. */
export const me = () => `@${server.value?.token?.name}`;

const has = (...roles: Role[]) => roles.some((role) => server.value?.token?.roles.includes(role));

export const may = {
  read: () => has(Role.READ),
  /** Watch, and read whole projects and trees. */
  survey: () => has(Role.READ) && !server.value?.token?.own,
  send: () => has(Role.SEND),
  approve: () => has(Role.APPROVE),
  operate: () => has(Role.OPERATE),
  cancel: () => has(Role.SEND, Role.OPERATE),
  listConfirmations: () => has(Role.READ, Role.APPROVE),
  listQuestions: () => has(Role.READ, Role.APPROVE, Role.SEND),
  coverAll: () => server.value?.token?.projects.length === 0,
};
