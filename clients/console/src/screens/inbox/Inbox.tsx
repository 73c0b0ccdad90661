import { useEffect, useRef, useState } from "preact/hooks";
import type { Listing } from "../../api/client.ts";
import type { Event } from "../../api/protos.ts";
import { type Ask, ended, inbox, listAsks, MAX_ASKS, readAsk } from "../../live/inbox.ts";
import { notifications, setNotifications } from "../../live/notifications.ts";
import { useQuery } from "../../live/query.ts";
import { parameter, paths, setParameter } from "../../router.ts";
import { millis, number } from "../../text/format.ts";
import { Icon } from "../../ui/Icon.tsx";
import { Page, Tabs, useFirst } from "../../ui/layout.tsx";
import { Empty, Gaps, Loaded, Warning } from "../../ui/states.tsx";
import { AskCard } from "./AskCard.tsx";

const CARDS = 30;
const LINGER_MS = 5000;
const VIEWS = { Open: paths.inbox, Answered: paths.answered };

const isAskEvent = ({ event }: Event) => event.case === "confirmation" || event.case === "question";

/**
 * The open asks, and for a few seconds those that have just ended. A card keeps its place, and
 * says how it ended, so that the next one does not slide under a pointer that is about to click.
 */
function useCards(open: Ask[]): Ask[] {
  const cards = useRef(new Map<string, { ask: Ask; sweeps: number }>()).current;
  const [, redraw] = useState(0);
  const stillOpen = useRef(open);
  stillOpen.current = open;
  for (const ask of open) cards.set(ask.id, { ask, sweeps: 0 });
  useEffect(() => {
    const timer = setInterval(() => {
      const ids = new Set(stillOpen.current.map((ask) => ask.id));
      for (const [id, card] of cards) if (!ids.has(id) && ++card.sweeps > 1) cards.delete(id);
      redraw((count) => count + 1);
    }, LINGER_MS);
    return () => clearInterval(timer);
  }, [cards]);
  return Array.from(cards.values(), (card) => card.ask);
}

function OpenAsks({ listing }: { listing: Listing<Ask> }) {
  const open = new Set(listing.items.map((ask) => ask.id));
  const [cards, more] = useFirst(useCards(listing.items), CARDS);
  return (
    <>
      <Gaps errors={listing.errors} />
      {listing.truncated && (
        <Warning>More are open than can be listed. They appear as these are answered.</Warning>
      )}
      {cards.map((ask, index) => (
        <AskCard
          key={ask.id}
          ask={ask}
          open={open.has(ask.id)}
          decision={ended.value.get(ask.id)}
          place={`${index} ${cards.slice(0, index).filter(({ id }) => open.has(id)).length}`}
        />
      ))}
      {more}
      {!open.size && (
        <Empty icon="check" title="Nothing needs you">
          Confirmations and questions appear here as agents ask them.
        </Empty>
      )}
    </>
  );
}

export function Inbox() {
  const notify = notifications.value === "off" && (
    <button onClick={() => setNotifications(true)}>
      <Icon name="bell" /> Notify me
    </button>
  );
  return (
    <Page title="Inbox" tools={notify}>
      <Tabs views={VIEWS} />
      <Loaded query={inbox.value}>{(listing) => <OpenAsks listing={listing} />}</Loaded>
    </Page>
  );
}

const PERIODS = { "1": "Last hour", "24": "Last 24 hours", "168": "Last 7 days" };

function EndedAsks({ listing }: { listing: Listing<Ask> }) {
  const newestFirst = listing.items.toSorted((a, b) => millis(b.answeredAt) - millis(a.answeredAt));
  const [asks, more] = useFirst(newestFirst, CARDS);
  return (
    <>
      <Gaps errors={listing.errors} />
      {listing.truncated && (
        <Warning>
          Only the first {number(MAX_ASKS)} of this period are listed. Choose a shorter one.
        </Warning>
      )}
      {asks.map((ask) => (
        <AskCard key={ask.id} ask={ask} open={false} decision={ask} />
      ))}
      {more}
      {!asks.length && <Empty icon="inbox" title="Nothing was answered in this period" />}
    </>
  );
}

export function Answered() {
  const hours = Object.hasOwn(PERIODS, parameter("hours")) ? parameter("hours") : "24";
  const read = () => {
    const seconds = BigInt(Math.floor(Date.now() / 1000) - Number(hours) * 3600);
    return listAsks({ settled: true, since: { seconds } });
  };
  const query = useQuery(hours, read, { on: isAskEvent, restMs: 1000 });
  const period = (
    <select
      aria-label="Period"
      value={hours}
      onChange={(event) => setParameter("hours", event.currentTarget.value)}
    >
      {Object.entries(PERIODS).map(([value, label]) => (
        <option value={value}>{label}</option>
      ))}
    </select>
  );
  return (
    <Page title="Inbox" tools={period}>
      <Tabs views={VIEWS} />
      <Loaded query={query}>{(listing) => <EndedAsks listing={listing} />}</Loaded>
    </Page>
  );
}

export function OneAsk({ id }: { id: string }) {
  const query = useQuery(id, () => readAsk(id), { on: isAskEvent });
  return (
    <Page title="Inbox">
      <Tabs views={{ ...VIEWS, [id]: paths.ask(id) }} />
      <Loaded query={query}>
        {(found) => {
          const ask = ended.value.get(id) ?? found;
          return ask && <AskCard ask={ask} open={!ask.outcome} decision={ask} />;
        }}
      </Loaded>
    </Page>
  );
}
