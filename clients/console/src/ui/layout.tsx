import type { ComponentChildren } from "preact";
import { useEffect, useId, useState } from "preact/hooks";
import { server } from "../api/account.ts";
import { inbox } from "../live/inbox.ts";
import { setParameter, url } from "../router.ts";
import { number } from "../text/format.ts";

export function useTitle(title: string): void {
  const open = inbox.value.data?.items.length;
  useEffect(() => {
    document.title = `${open ? `(${open}) ` : ""}${title} · Turnwire`;
  }, [title, open]);
}

export function Page(props: {
  title: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}) {
  useTitle(props.title);
  return (
    <div class="page">
      <header class="heading">
        <h1>{props.title}</h1>
        {props.tools}
      </header>
      {props.children}
    </div>
  );
}

export function Section(props: {
  title: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}) {
  const id = useId();
  return (
    <section class="card" aria-labelledby={id}>
      <header class="heading">
        <h2 id={id}>{props.title}</h2>
        {props.tools}
      </header>
      {props.children}
    </section>
  );
}

/** Links to a screen's views, by their labels. */
export function Tabs({ views }: { views: Record<string, string> }) {
  return (
    <nav class="tabs" aria-label="Views">
      {Object.entries(views).map(([label, path]) => (
        <a key={label} href={path} aria-current={path === url.value.pathname ? "page" : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}

/** Labelled values. Those that are empty are left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(of).map(([label, value]) =>
        value ? (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ) : null,
      )}
    </dl>
  );
}

/** The first of many items, and a button that shows more. */
export function useFirst<T>(items: T[], step: number): [T[], ComponentChildren] {
  const [count, setCount] = useState(step);
  const more = items.length > count && (
    <p class="more">
      <span class="muted">
        {number(count)} of {number(items.length)}
      </span>
      <button onClick={() => setCount(count + step)}>Show more</button>
    </p>
  );
  return [items.slice(0, count), more];
}

export function ProjectFilter({ value, all = true }: { value: string; all?: boolean }) {
  const projects = new Set([...(server.value?.projects ?? []), value].filter(Boolean));
  return (
    <select
      aria-label="Project"
      value={value}
      onChange={(event) => setParameter("project", event.currentTarget.value)}
    >
      {all && <option value="">All projects</option>}
      {[...projects].map((project) => (
        <option key={project} value={project}>
          {project}
        </option>
      ))}
    </select>
  );
}
