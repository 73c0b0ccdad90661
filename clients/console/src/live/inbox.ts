/** The open confirmations and questions. Both are called asks here. */
import { Code } from "@connectrpc/connect";
import { batch, signal } from "@preact/signals";
import { may } from "../api/account.ts";
import { api, listAll, type Listing } from "../api/client.ts";
import { hasCode } from "../api/errors.ts";
import type { Confirmation, Question } from "../api/protos.ts";
import { millis } from "../text/format.ts";
import { listen } from "./feed.ts";
import type { Query } from "./query.ts";
import { Refresher } from "./refresher.ts";

export type Ask = Confirmation | Question;

export const MAX_ASKS = 5000;

export const isConfirmation = (ask: Ask): ask is Confirmation =>
  ask.$typeName === "turnwire.v1.Confirmation";

/** Its items are oldest first. */
export const inbox = signal<Query<Listing<Ask>>>({});

/** The latest asks that were seen to end, so that their cards can say how. */
export const ended = signal<ReadonlyMap<string, Ask>>(new Map());
const MAX_ENDED = 1000;

const NOTHING: Listing<Ask> = { items: [], errors: [], truncated: false };

export async function listAsks(filter: { settled?: boolean; since?: { seconds: bigint } } = {}) {
  const listings = await Promise.all([
    may.listConfirmations()
      ? listAll(
          (page) => api.confirmations.listConfirmations({ ...page, ...filter }),
          (page): Ask[] => page.confirmations,
          MAX_ASKS,
        )
      : NOTHING,
    may.listQuestions()
      ? listAll(
          (page) => api.questions.listQuestions({ ...page, ...filter }),
          (page): Ask[] => page.questions,
          MAX_ASKS,
        )
      : NOTHING,
  ]);
  return {
    items: listings.flatMap((listing) => listing.items),
    errors: [...new Set(listings.flatMap((listing) => listing.errors))],
    truncated: listings.some((listing) => listing.truncated),
  };
}

/** An id does not say which of the two it is. */
export async function readAsk(id: string): Promise<Ask | undefined> {
  try {
    if (may.listConfirmations()) {
      return (await api.confirmations.getConfirmation({ confirmationId: id })).confirmation;
    }
  } catch (error) {
    if (!hasCode(error, Code.NotFound)) throw error;
  }
  return (await api.questions.getQuestion({ questionId: id })).question;
}

export const byAge = (a: Ask, b: Ask) => millis(a.askedAt) - millis(b.askedAt);

function merge(listing: Listing<Ask>, changes: Ask[]): void {
  const byId = new Map([...listing.items, ...changes].map((ask) => [ask.id, ask]));
  const open = [...byId.values()].filter((ask) => !ask.outcome && !ended.peek().has(ask.id));
  inbox.value = { data: { ...listing, items: open.toSorted(byAge) } };
}

/** Changes that came while a listing was being read, which may or may not include them. */
let meanwhile: Ask[] | undefined;

/** Takes in the newest state of some asks, from events or from a response. */
export function noteAsks(asks: Ask[]): void {
  if (!asks.length) return;
  meanwhile?.push(...asks);
  const over = asks.filter((ask) => ask.outcome).map((ask) => [ask.id, ask] as const);
  const listing = inbox.peek().data;
  batch(() => {
    if (over.length) ended.value = new Map([...ended.peek(), ...over].slice(-MAX_ENDED));
    if (listing) merge(listing, asks);
  });
}

export function startInbox(): void {
  const refresher = new Refresher(
    async () => {
      meanwhile = [];
      try {
        const listing = await listAsks();
        merge(listing, meanwhile);
        if (listing.errors.length) setTimeout(refresher.poke, 5000);
      } finally {
        meanwhile = undefined;
      }
    },
    (error) => (inbox.value = { ...inbox.peek(), error }),
  );
  listen({
    events(events) {
      const asks = events.flatMap(({ event }) =>
        event.case === "confirmation" || event.case === "question" ? [event.value] : [],
      );
      noteAsks(asks);
      if (asks.length && inbox.peek().data?.truncated) refresher.poke();
    },
    reset: refresher.poke,
  });
  refresher.poke();
}
