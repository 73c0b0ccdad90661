import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { linkProblem, may, me } from "../api/account.ts";
import { connection } from "../live/feed.ts";
import { inbox } from "../live/inbox.ts";
import { paths, segments, url } from "../router.ts";
import { capital, number } from "../text/format.ts";
import { Icon, type IconName } from "../ui/Icon.tsx";
import { Page } from "../ui/layout.tsx";
import { Empty } from "../ui/states.tsx";
import { Tasks } from "../ui/Task.tsx";
import { Answered, Inbox, OneAsk } from "./inbox/Inbox.tsx";
import { Maintenance } from "./maintenance/Maintenance.tsx";
import { MessageScreen } from "./messages/Message.tsx";
import { Requests } from "./messages/Requests.tsx";
import { SessionScreen } from "./session/Session.tsx";
import { SessionTree } from "./sessions/Sessions.tsx";
import { Waits } from "./sessions/Waits.tsx";
import { Settings } from "./Settings.tsx";

const Refused = ({ role }: { role: string }) => (
  <Page title="Not allowed">
    <Empty icon="lock" title={`This needs the role ${role}`}>
      Sign in with a link from <code>turnwire console --role {role}</code>.
    </Empty>
  </Page>
);

function Screen() {
  const [screen = "inbox", first, second, third = ""] = segments();
  switch (screen) {
    case "inbox":
      if (!may.listQuestions()) return <Refused role="approve" />;
      return !first ? <Inbox /> : first === "answered" ? <Answered /> : <OneAsk id={first} />;
    case "sessions":
      if (!may.read()) return <Refused role="read" />;
      if (!first) return <SessionTree />;
      return <SessionScreen name={second ? `${first}/${second}` : first} tab={third} />;
    case "waits":
      return may.survey() ? <Waits /> : <Refused role="read" />;
    case "messages":
      if (!may.read()) return <Refused role="read" />;
      return first ? <MessageScreen id={first} /> : <Requests />;
    case "maintenance":
      return may.survey() ? <Maintenance /> : <Refused role="read" />;
    case "settings":
      return <Settings />;
    default:
      return (
        <Page title="Not found">
          <Empty icon="search" title="There is no such page">
            <a href={paths.inbox}>Go to the inbox</a>
          </Empty>
        </Page>
      );
  }
}

/** Keeps a fault in one screen from taking the navigation with it. */
function Guarded() {
  const [error] = useErrorBoundary((cause) => reportError(cause));
  if (!error) return <Screen />;
  return (
    <Page title="Something went wrong">
      <Empty icon="warning" title="This page could not be drawn">
        {String(error)}
      </Empty>
    </Page>
  );
}

function Place(props: { path: string; icon: IconName; label: string; count?: number }) {
  const [screen = "inbox"] = segments();
  const isHere = props.path === `/${screen === "waits" ? "sessions" : screen}`;
  return (
    <a href={props.path} aria-current={isHere ? "page" : undefined}>
      <Icon name={props.icon} />
      <span>{props.label}</span>
      {props.count ? <span class="count">{number(props.count)}</span> : null}
    </a>
  );
}

function Navigation() {
  const state = connection.value;
  return (
    <nav class="places" aria-label="Screens">
      <p class="brand">
        <img src="/static/icon.svg" alt="" />
        Turnwire
      </p>
      {may.listQuestions() && (
        <Place
          path={paths.inbox}
          icon="inbox"
          label="Inbox"
          count={inbox.value.data?.items.length}
        />
      )}
      {may.read() && <Place path={paths.sessions} icon="sessions" label="Sessions" />}
      {may.read() && <Place path={paths.messages} icon="messages" label="Requests" />}
      {may.survey() && <Place path={paths.maintenance} icon="maintenance" label="Maintenance" />}
      <Place path={paths.settings} icon="person" label="Settings" />
      <p class={`connection ${state}`}>
        <span>{state === "lost" ? "Disconnected" : capital(state)}</span>
        <span class="muted">{me()}</span>
      </p>
    </nav>
  );
}

function Banners() {
  return (
    <div role="status">
      {connection.value === "lost" && (
        <p class="banner bad">
          <Icon name="warning" />
          Disconnected. What you see may be out of date. Reconnecting…
        </p>
      )}
      {linkProblem.value && (
        <p class="banner wait">
          {linkProblem.value} You are still signed in as {me()}.
          <button class="plain" aria-label="Dismiss" onClick={() => (linkProblem.value = "")}>
            <Icon name="close" />
          </button>
        </p>
      )}
    </div>
  );
}

export function Shell() {
  const main = useRef<HTMLElement>(null);
  const { pathname } = url.value;
  const shown = useRef(pathname);
  useEffect(() => {
    if (shown.current === pathname) return;
    shown.current = pathname;
    main.current?.scrollTo(0, 0);
    main.current?.focus();
  }, [pathname]);
  return (
    <div class="shell">
      <button class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <Navigation />
      <div class="content">
        <Banners />
        <main ref={main} tabIndex={0}>
          <Guarded key={segments().slice(0, 3).join("/")} />
        </main>
      </div>
      <Tasks />
    </div>
  );
}
