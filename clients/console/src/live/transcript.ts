/** The end of a transcript, which grows as entries come and reaches back on request. */
import { signal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import { api } from "../api/client.ts";
import { isOutage } from "../api/errors.ts";
import type { Entry } from "../api/protos.ts";
import type { Query } from "./query.ts";
import { RETRY_MS, sleep } from "./refresher.ts";
import { readStream } from "./streams.ts";

/** With the feed, these leave three of the browser's six connections for calls. */
const STREAM_LOCKS = ["turnwire.follow-0", "turnwire.follow-1"];
const POLL_MS = 700;
const MAX_LIVE_ENTRIES = 5000;

export interface Window {
  entries: Entry[];
  hasEarlier: boolean;
}

interface Options {
  tree: boolean;
  pageSize: number;
  /** A smaller first page is on the screen sooner. */
  firstPageSize?: number;
  /** Which entries to keep. With it, a read goes back through several pages to find some. */
  keep?: (entry: Entry) => boolean;
}

const FILTERED_PAGES = 4;

export class Transcript {
  readonly state = signal<Query<Window>>({});
  /** Set while the reader is at the end, so that the oldest entries may be let go. */
  atEnd = true;
  #first = "";
  #last = "";
  #stop = new AbortController();

  constructor(
    private readonly session: string,
    private readonly options: Options,
  ) {}

  start(): () => void {
    void this.#run();
    return () => this.#stop.abort();
  }

  async readEarlier(): Promise<void> {
    const { tree, keep, firstPageSize } = this.options;
    for (let pages = keep ? FILTERED_PAGES : 1; pages > 0; pages--) {
      const before = this.#first;
      const pageSize = (!before && firstPageSize) || this.options.pageSize;
      const { entries, more } = await api.history.getTranscript(
        { session: this.session, tree, pageSize, before, fromEnd: true },
        { signal: this.#stop.signal },
      );
      if (before !== this.#first) return;
      this.#first = entries[0]?.position ?? before;
      this.#last ||= entries.at(-1)?.position ?? "";
      const later = this.state.peek().data?.entries ?? [];
      this.state.value = {
        data: { entries: [...this.#kept(entries), ...later], hasEarlier: more },
      };
      if (!more) return;
    }
  }

  #kept(entries: Entry[]): Entry[] {
    return this.options.keep ? entries.filter(this.options.keep) : entries;
  }

  #append = ({ entries: fresh }: { entries: Entry[] }): void => {
    const { data, error } = this.state.peek();
    if (!data || (!fresh.length && !error)) return;
    this.#first ||= fresh[0]?.position ?? "";
    this.#last = fresh.at(-1)?.position ?? this.#last;
    let entries = [...data.entries, ...this.#kept(fresh)];
    const isLong = this.atEnd && entries.length > MAX_LIVE_ENTRIES;
    if (isLong) {
      entries = entries.slice(-MAX_LIVE_ENTRIES / 2);
      this.#first = entries[0]?.position ?? "";
    }
    this.state.value = { data: { entries, hasEarlier: data.hasEarlier || isLong } };
  };

  async #run(): Promise<void> {
    while (!this.#stop.signal.aborted) {
      try {
        if (!this.state.peek().data) await this.readEarlier();
        else if (document.hidden) await sleep(POLL_MS);
        else if (!(await this.#stream())) await this.#poll();
      } catch (error) {
        if (!isOutage(error)) {
          this.state.value = { error };
          return;
        }
        this.state.value = { ...this.state.peek(), error };
        await sleep(RETRY_MS);
      }
    }
  }

  #next() {
    return { session: this.session, tree: this.options.tree, after: this.#last };
  }

  /** Streams until the tab is hidden. False if other tabs have all the streams. */
  async #stream(): Promise<boolean> {
    for (const name of STREAM_LOCKS) {
      const streamed = await navigator.locks.request(name, { ifAvailable: true }, async (lock) => {
        if (!lock) return false;
        const hidden = new AbortController();
        const signal = AbortSignal.any([hidden.signal, this.#stop.signal]);
        document.addEventListener("visibilitychange", () => hidden.abort(), { signal });
        const request = this.#next();
        try {
          await readStream(
            (call) => api.history.followTranscript(request, call),
            this.#append,
            signal,
          );
        } finally {
          hidden.abort();
        }
        return true;
      });
      if (streamed) return true;
    }
    return false;
  }

  async #poll(): Promise<void> {
    const request = { ...this.#next(), pageSize: 1000 };
    const page = await api.history.getTranscript(request, { signal: this.#stop.signal });
    this.#append(page);
    if (!page.more) await sleep(POLL_MS);
  }
}

export function useTranscript(session: string, options: Options): Transcript {
  const transcript = useMemo(() => new Transcript(session, options), [session, options.tree]);
  useEffect(() => transcript.start(), [transcript]);
  return transcript;
}
