import { useEffect, useRef, useState } from "preact/hooks";
import { isOutage } from "../api/errors.ts";
import type { Event } from "../api/protos.ts";
import { listen } from "./feed.ts";
import { Refresher, whileVisible } from "./refresher.ts";

export interface Query<T> {
  data?: T;
  error?: unknown;
}

interface Options {
  /** Which events make the data stale. */
  on?: (event: Event) => boolean;
  /** Also read this often, for what changes without an event. */
  everyMs?: number;
  /** Also read when this changes. */
  revision?: unknown;
  restMs?: number;
}

/** Reads something and keeps it fresh while the tab is in sight. A new `key` starts afresh. */
export function useQuery<T>(
  key: string,
  read: (options: { signal: AbortSignal }) => Promise<T>,
  options: Options = {},
): Query<T> {
  const [state, setState] = useState<Query<T> & { key: string }>({ key });
  const latest = useRef({ read, options });
  latest.current = { read, options };
  const refresh = useRef(() => {});

  useEffect(() => refresh.current(), [options.revision]);

  useEffect(() => {
    const stop = new AbortController();
    const refresher = new Refresher(
      async () => {
        const data = await latest.current.read({ signal: stop.signal });
        if (!stop.signal.aborted) setState({ key, data });
      },
      // During an outage the last data stays, under the page's banner.
      (error) =>
        setState((old) =>
          isOutage(error) && old.key === key ? { ...old, error } : { key, error },
        ),
      latest.current.options.restMs,
    );
    const poke = () => void (document.hidden || refresher.poke());
    refresh.current = poke;
    const unlisten = listen({
      events(events) {
        const { on } = latest.current.options;
        if (on && events.some(on)) poke();
      },
      reset: poke,
    });
    refresher.poke();
    return () => {
      refresh.current = () => {};
      stop.abort();
      refresher.stop();
      unlisten();
    };
  }, [key]);

  useEffect(() => whileVisible(() => refresh.current(), options.everyMs), [options.everyMs]);

  return state.key === key ? state : {};
}

/** Any event but an agent's output. */
export const isChange = ({ event }: Event) => event.case !== "output";

const BACKGROUND_CALLS = 2;
const waiting: (() => void)[] = [];
let running = 0;

/** Runs a read that many rows make, a few at a time, so that a click never queues behind them. */
export async function inBackground<T>(read: () => Promise<T>): Promise<T> {
  if (running < BACKGROUND_CALLS) running++;
  else await new Promise<void>((resolve) => waiting.push(resolve));
  try {
    return await read();
  } finally {
    const next = waiting.shift();
    if (next) next();
    else running--;
  }
}
