/** An async iterator that can be stopped while it waits, which a generator alone cannot. */

export interface Feed<T> extends AsyncIterableIterator<T>, AsyncDisposable {
  /** Ends the iteration. Leaving a `for await` loop does so too. */
  close(): Promise<void>;
}

/** `source` must return or throw once its signal aborts. Any of `stops` ends the feed quietly. */
export function feed<T>(
  stops: (AbortSignal | undefined)[],
  source: (signal: AbortSignal) => AsyncGenerator<T, void>,
): Feed<T> {
  const closing = new AbortController();
  const signal = AbortSignal.any([closing.signal, ...stops.filter((stop) => stop !== undefined)]);
  const items = source(signal);
  async function close(): Promise<void> {
    closing.abort();
    await items.return();
  }
  async function end(): Promise<IteratorResult<T>> {
    await close();
    return { done: true, value: undefined };
  }
  return {
    async next() {
      if (signal.aborted) return end();
      try {
        return await items.next();
      } catch (error) {
        if (signal.aborted) return end();
        throw error;
      }
    },
    return: end,
    close,
    [Symbol.asyncDispose]: close,
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
