import { may } from "../../api/account.ts";
import { api } from "../../api/client.ts";
import {
  type GetHoldStatusResponse,
  HoldAction,
  type HoldRecord,
  type Item,
  ItemKind,
} from "../../api/protos.ts";
import { inBackground, isChange, useQuery } from "../../live/query.ts";
import { bodyText, capital, counted, millis, word } from "../../text/format.ts";
import { Text } from "../../text/Text.tsx";
import { excerpt } from "../../text/visible.ts";
import { Badge } from "../../ui/Badge.tsx";
import { Icon } from "../../ui/Icon.tsx";
import { Section, useFirst } from "../../ui/layout.tsx";
import { MessageLink, SessionLink } from "../../ui/links.tsx";
import { Gaps, Loaded } from "../../ui/states.tsx";
import { propose, tasksDone } from "../../ui/Task.tsx";
import { Age, Clock } from "../../ui/Time.tsx";
import { Selection } from "./Selection.tsx";
import {
  discardAll,
  discardItems,
  hold,
  release,
  releaseItems,
  type Scope,
  scopeName,
} from "./tasks.tsx";

function Record({ record }: { record: HoldRecord }) {
  const scope = record.scope?.scope;
  return (
    <span class="summary">
      <span>
        {scope?.case === "session" ? (
          <SessionLink name={scope.value} />
        ) : (
          <span class="name">{capital(scopeName(scope))}</span>
        )}
        {record.tree && " and its descendants"}{" "}
        {record.reason && (
          <>
            · <Text>{record.reason}</Text>
          </>
        )}
      </span>
      <span class="muted small">
        {capital(word(HoldAction, record.action))}
        {record.count > 0 && ` of ${counted(record.count, "item")}`} by {record.by} ·{" "}
        <Clock at={millis(record.at)} />
      </span>
    </span>
  );
}

function InForce({ status, scope }: { status: GetHoldStatusResponse; scope: Scope }) {
  const [holds, more] = useFirst(status.holds, 20);
  return (
    <>
      <Gaps errors={status.errors} />
      {!holds.length && <p class="muted">No hold is in force.</p>}
      <ul class="rows">
        {holds.map((record) => {
          // A token that does not cover every project can only release its own from a wider hold.
          const own = record.scope?.scope ?? scope;
          const target = own.case === "all" && !may.coverAll() ? scope : own;
          return (
            <li key={scopeName(own)}>
              <Record record={record} />
              {may.operate() && (
                <button
                  class="small"
                  aria-label={`Release ${scopeName(target)}`}
                  onClick={() => propose(release(target))}
                >
                  Release…
                </button>
              )}
            </li>
          );
        })}
        {status.exceptions.map((record) => (
          <li>
            <Record record={record} />
            <Badge>exception</Badge>
          </li>
        ))}
      </ul>
      {more}
      {status.history.length > 0 && (
        <details class="fold">
          <summary>
            <Icon name="chevron" /> Recent actions
          </summary>
          <ul class="rows">
            {status.history
              .toSorted((a, b) => millis(b.at) - millis(a.at))
              .slice(0, 20)
              .map((record) => (
                <li>
                  <Record record={record} />
                </li>
              ))}
          </ul>
        </details>
      )}
    </>
  );
}

/** The start of an item's request, so that nobody discards work by its id alone. */
function Gist({ id }: { id: string }) {
  const { data } = useQuery(id, (call) =>
    inBackground(() => api.mail.getMessage({ messageId: id }, call)),
  );
  const text = excerpt(bodyText(data?.message?.body), 120);
  return text ? (
    <>
      {" "}
      · <bdi>{text}</bdi>
    </>
  ) : null;
}

const describeItem = ({ session, kind, sender, messageId, detail, at }: Item) => (
  <span class="summary">
    <span>
      <SessionLink name={session} />
      {messageId && <Gist id={messageId} />}{" "}
      {detail && (
        <>
          · <Text>{detail}</Text>
        </>
      )}
    </span>
    <span class="muted small">
      {capital(word(ItemKind, kind))} {messageId && <MessageLink id={messageId} />}{" "}
      {sender && `from ${sender}`}
      {at && (
        <>
          {" "}
          · <Age of={millis(at)} />
        </>
      )}
    </span>
  </span>
);

export function Holds({ scope }: { scope: Scope }) {
  const query = useQuery(
    scopeName(scope),
    (call) => api.recovery.getHoldStatus({ scope: { scope } }, call),
    {
      on: isChange,
      revision: tasksDone.value,
      restMs: 1000,
    },
  );
  const items = query.data?.items ?? [];
  const held = items.filter((item) => !item.deferred && item.id);
  const deferred = items.filter((item) => item.deferred && item.id);
  const place = may.operate() && (
    <button onClick={() => propose(hold(scope))}>Place a hold…</button>
  );
  const discard = may.operate() && items.length > 0 && (
    <button onClick={() => propose(discardAll(scope))}>Discard everything…</button>
  );
  return (
    <>
      <Section title="Holds" tools={place}>
        <Loaded query={query}>{(status) => <InForce status={status} scope={scope} />}</Loaded>
      </Section>
      <Section title="Held work" tools={discard}>
        <Loaded query={query}>
          {() =>
            held.length ? (
              <Selection items={held} actions={{ "Discard…": discardItems }}>
                {describeItem}
              </Selection>
            ) : (
              <p class="muted">Nothing waits behind a hold.</p>
            )
          }
        </Loaded>
      </Section>
      <Section title="Deferred work">
        <Loaded query={query}>
          {() =>
            deferred.length ? (
              <Selection
                items={deferred}
                actions={{ "Release…": releaseItems, "Discard…": discardItems }}
              >
                {describeItem}
              </Selection>
            ) : (
              <p class="muted">
                Nothing is deferred. Deferred work waits for a release even without a hold.
              </p>
            )
          }
        </Loaded>
      </Section>
    </>
  );
}
