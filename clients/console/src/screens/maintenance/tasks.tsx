/** The operator's actions, each with what it tells a person before it runs. */
import { api, NO_TIMEOUT } from "../../api/client.ts";
import type * as pb from "../../api/protos.ts";
import { counted } from "../../text/format.ts";
import { ReasonField, reasonIn, type Step, type Task } from "../../ui/Task.tsx";

export type Scope = pb.Scope["scope"];

export const scopeName = (scope?: Scope) =>
  scope?.case === "session"
    ? scope.value
    : scope?.case === "project"
      ? `project ${scope.value}`
      : "all projects";

export const hold = (scope: Scope): Task => ({
  title: `Hold ${scopeName(scope)}?`,
  verb: "Hold",
  body: (
    <>
      <p>
        No turn starts until a release, also after a restart. Running turns go on, mail is still
        accepted, and a person's newer request still runs.
      </p>
      <label class="field">
        Only this session (optional)
        <input name="session" placeholder="project/name" autocomplete="off" />
      </label>
      <ReasonField />
    </>
  ),
  steps(form) {
    const name = String(form.get("session")).trim();
    const project = scope.case === "project" && !name.includes("/") ? `${scope.value}/` : "";
    const chosen: Scope = name ? { case: "session", value: project + name } : scope;
    return [
      {
        label: scopeName(chosen),
        run: () => api.recovery.placeHold({ scope: { scope: chosen }, reason: reasonIn(form) }),
      },
    ];
  },
});

export const release = (scope: Scope): Task => ({
  title: `Release ${scopeName(scope)}?`,
  verb: "Release",
  body: (
    <>
      <p>Its held and deferred work may start at once. Narrower holds stay.</p>
      <ReasonField />
    </>
  ),
  steps: (form) => [
    {
      label: scopeName(scope),
      run: () => api.recovery.release({ scope: { scope }, reason: reasonIn(form) }, NO_TIMEOUT),
    },
  ],
});

export const discardAll = (scope: Scope): Task => ({
  title: `Discard everything that waits in ${scopeName(scope)}?`,
  verb: "Discard everything",
  destructive: true,
  body: (
    <>
      <p>
        All held and deferred work is dropped, also what is not listed here. Each requester is told.
        This cannot be undone.
      </p>
      <ReasonField />
    </>
  ),
  steps: (form) => [
    {
      label: scopeName(scope),
      run: () => api.recovery.discard({ scope: { scope }, reason: reasonIn(form) }, NO_TIMEOUT),
    },
  ],
});

type Item = Pick<pb.Item, "id" | "session">;

const ITEMS_PER_CALL = 50;

function inBatches(items: Item[], method: "release" | "discard", reason: string): Step[] {
  const steps: Step[] = [];
  for (const [session, own] of Map.groupBy(items, (item) => item.session)) {
    for (let start = 0; start < own.length; start += ITEMS_PER_CALL) {
      const itemIds = own.slice(start, start + ITEMS_PER_CALL).map((item) => item.id);
      const request = {
        scope: { scope: { case: "session", value: session } as const },
        itemIds,
        reason,
      };
      steps.push({
        label: session,
        size: itemIds.length,
        run: () => api.recovery[method](request, NO_TIMEOUT),
      });
    }
  }
  return steps;
}

export const releaseItems = (items: Item[]): Task => ({
  title: `Release ${counted(items.length, "item")}?`,
  verb: "Release",
  body: (
    <>
      <p>Each may start a turn at once, unless a hold covers its session.</p>
      <ReasonField />
    </>
  ),
  steps: (form) => inBatches(items, "release", reasonIn(form)),
});

export const discardItems = (items: Item[]): Task => ({
  title: `Discard ${counted(items.length, "item")}?`,
  verb: "Discard",
  destructive: true,
  body: (
    <>
      <p>
        A discarded request ends as cancelled, and its requester is told. This cannot be undone.
      </p>
      <ReasonField />
    </>
  ),
  steps: (form) => inBatches(items, "discard", reasonIn(form)),
});

/** The copy of each dead letter that this tab has resent. */
export const copies = new Map<string, string>();

export const resend = (ids: string[]): Task => ({
  title: `Resend ${counted(ids.length, "dead letter")}?`,
  verb: "Resend",
  body: (
    <p>
      A copy of each is sent from its first sender. One that has been resent before is not sent
      again.
    </p>
  ),
  steps: () =>
    ids.map((messageId) => ({
      label: messageId,
      async run() {
        const { message } = await api.mail.resend({ messageId });
        if (message) copies.set(messageId, message.id);
      },
    })),
});
