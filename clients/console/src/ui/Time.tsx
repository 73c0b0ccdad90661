import { signal } from "@preact/signals";
import { whileVisible } from "../live/refresher.ts";
import { age, clock } from "../text/format.ts";

const tick = signal(0);
whileVisible(() => tick.value++, 1000);

/** The time. A component that calls this is drawn again each second. */
export function now(): number {
  void tick.value;
  return Date.now();
}

/** How long it is since a time, or until it. */
export function Age({ of }: { of: number }) {
  return (
    <span class="age" title={clock(of)}>
      {age(Math.abs(now() - of))}
    </span>
  );
}

export function Clock({ at, exact = false }: { at: number; exact?: boolean }) {
  return <time dateTime={new Date(at).toISOString()}>{clock(at, exact)}</time>;
}
