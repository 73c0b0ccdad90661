import { isOutage } from "../api/errors.ts";

export const sleep = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

export const RETRY_MS = 1000;

/**
 * Runs a read whenever it is poked, one at a time. After each it rests for twice as long as the
 * read took, so a page cannot keep a server busy. A read that meets an outage is repeated.
 */
export class Refresher {
  #wanted = false;
  #running = false;
  #stopped = false;

  constructor(
    private readonly read: () => Promise<void>,
    private readonly fail: (error: unknown) => void,
    private readonly restMs = 250,
  ) {}

  poke = (): void => {
    this.#wanted = true;
    if (!this.#running) void this.#run();
  };

  stop(): void {
    this.#stopped = true;
  }

  async #run(): Promise<void> {
    this.#running = true;
    while (this.#wanted && !this.#stopped) {
      this.#wanted = false;
      const start = performance.now();
      try {
        await this.read();
        await sleep(Math.max(this.restMs, Math.min(2 * (performance.now() - start), 10_000)));
      } catch (error) {
        if (!this.#stopped) this.fail(error);
        this.#wanted ||= isOutage(error);
        await sleep(RETRY_MS);
      }
    }
    this.#running = false;
  }
}

/** Calls `action` when the tab comes into sight, and each `ms` while it is. Returns a stop. */
export function whileVisible(action: () => void, ms?: number): () => void {
  const run = () => document.hidden || action();
  const timer = ms ? setInterval(run, ms) : undefined;
  document.addEventListener("visibilitychange", run);
  return () => {
    clearInterval(timer);
    document.removeEventListener("visibilitychange", run);
  };
}
