/** What a view shows when it is loading, empty, refused or incomplete. */
import { Code } from "@connectrpc/connect";
import type { ComponentChildren } from "preact";
import { describe, hasCode, isOutage } from "../api/errors.ts";
import type { Query } from "../live/query.ts";
import { capital } from "../text/format.ts";
import { Text } from "../text/Text.tsx";
import { Icon, type IconName } from "./Icon.tsx";

export function Empty(props: { icon: IconName; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon name={props.icon} />
      <p class="title">{props.title}</p>
      {props.children && <p>{props.children}</p>}
    </div>
  );
}

export function Loading() {
  return (
    <div class="loading" role="status">
      <span class="hidden">Loading</span>
      <i />
      <i />
      <i />
    </div>
  );
}

export function Failure({ error }: { error: unknown }) {
  if (isOutage(error)) {
    return (
      <Empty icon="warning" title="Turnwire is not answering">
        This will load when it is back.
      </Empty>
    );
  }
  const text = <Text>{describe(error)}</Text>;
  if (hasCode(error, Code.NotFound))
    return (
      <Empty icon="search" title="Not found">
        {text}
      </Empty>
    );
  return (
    <Empty icon="lock" title="Refused">
      {text}
    </Empty>
  );
}

export function Loaded<T>(props: { query: Query<T>; children: (data: T) => ComponentChildren }) {
  const { data, error } = props.query;
  if (data !== undefined) return <>{props.children(data)}</>;
  return error ? <Failure error={error} /> : <Loading />;
}

export function Warning({ children }: { children: ComponentChildren }) {
  return (
    <p class="note wait">
      <Icon name="warning" />
      <span>{children}</span>
    </p>
  );
}

/** Says what a listing could not reach. */
export function Gaps({ errors }: { errors: string[] }) {
  if (!errors.length) return null;
  return (
    <Warning>
      This is incomplete: <Text>{errors.slice(0, 5).join("; ")}</Text>
    </Warning>
  );
}

/** Why a command failed. */
export function Problem({ children }: { children: string }) {
  if (!children) return null;
  return (
    <p class="note bad" role="alert">
      <Text>{capital(children)}</Text>
    </p>
  );
}
