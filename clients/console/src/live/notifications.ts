/** Tells a person when an agent needs them, or when a person's request has settled. */
import { effect, signal } from "@preact/signals";
import { me } from "../api/account.ts";
import { api } from "../api/client.ts";
import { Kind, type Message, Origin, Outcome } from "../api/protos.ts";
import { load, save } from "../api/storage.ts";
import { paths } from "../router.ts";
import { counted, word } from "../text/format.ts";
import { excerpt } from "../text/visible.ts";
import { isLeader, listen } from "./feed.ts";
import { type Ask, inbox, isConfirmation } from "./inbox.ts";
import { notify } from "./notifier.ts";

const MAX_BURST = 5;
const BURST_MS = 10_000;

function read(): "on" | "off" | "blocked" {
  if (!("Notification" in window) || Notification.permission === "denied") return "blocked";
  return Notification.permission === "granted" && load("notifications") !== "off" ? "on" : "off";
}

export const notifications = signal(read());

export async function setNotifications(on: boolean): Promise<void> {
  save("notifications", on ? null : "off");
  if (on) await Notification.requestPermission();
  notifications.value = read();
}

const isWanted = () => isLeader() && read() === "on";

/** A gate that lets a few through in each period. */
function bursts(): () => boolean {
  let times: number[] = [];
  return () => {
    times = times.filter((time) => time > Date.now() - BURST_MS);
    return times.length < MAX_BURST && times.push(Date.now()) > 0;
  };
}

function announceAsks(): void {
  const hasRoom = bursts();
  let known: Map<string, (() => void) | undefined> | undefined;
  const announce = (ask: Ask) => {
    const title = `${ask.session} ${isConfirmation(ask) ? "needs an approval" : "has a question"}`;
    return notify(ask.id, title, excerpt(ask.prompt, 200), paths.ask(ask.id));
  };
  effect(() => {
    const open = inbox.value.data?.items;
    if (!open) return;
    const next = new Map(open.map(({ id }) => [id, known?.get(id)]));
    for (const [id, close] of known ?? []) if (!next.has(id)) close?.();
    const fresh = known && isWanted() ? open.filter(({ id }) => !known?.has(id)) : [];
    known = next;
    for (const ask of fresh) {
      if (hasRoom()) next.set(ask.id, announce(ask));
      else
        return void notify(
          "inbox",
          `${counted(open.length, "item")} in the inbox`,
          "",
          paths.inbox,
        );
    }
  });
}

function announceReplies(): void {
  const hasRoom = bursts();
  const announced = new Set<string>();
  const humans = new Map<string, Promise<boolean>>();

  /** An event has no origin, so each sender's first request is read for it. */
  function isHuman({ sender, id }: Message): Promise<boolean> {
    const answer =
      humans.get(sender) ??
      api.mail.getMessage({ messageId: id }).then(
        ({ message }) => message?.origin === Origin.HUMAN,
        () => !humans.delete(sender),
      );
    humans.set(sender, answer);
    return answer;
  }

  async function announce(request: Message): Promise<void> {
    const { id, to, sender, outcome } = request;
    if (sender !== me() && !(await isHuman(request))) return;
    if (announced.has(id) || !hasRoom()) return;
    announced.add(id);
    const title = outcome === Outcome.OK ? `${to} is done` : `${to}: ${word(Outcome, outcome)}`;
    notify(id, title, `Request ${id} from ${sender} has settled.`, paths.session(to));
  }

  listen({
    events(events) {
      if (!isWanted()) return;
      for (const { event } of events) {
        if (event.case !== "message") continue;
        const { kind, outcome, sender } = event.value;
        // A session's own requests are steps of other work, so they are not news.
        if (kind === Kind.REPLY_REQUIRED && outcome && sender.startsWith("@")) {
          void announce(event.value);
        }
      }
    },
    reset() {},
  });
}

export function startNotifications(): void {
  announceAsks();
  announceReplies();
}
