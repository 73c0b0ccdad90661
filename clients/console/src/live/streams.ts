import { Code, ConnectError, type CallOptions } from "@connectrpc/connect";
import { NO_TIMEOUT, noteRefusal } from "../api/client.ts";

/** The server sends a heartbeat after 15 quiet seconds. */
const SILENCE_MS = 35_000;

/** Reads a stream until `signal` aborts. Silence and an early end are thrown as outages. */
export async function readStream<Frame>(
  open: (options: CallOptions) => AsyncIterable<Frame>,
  take: (frame: Frame) => void,
  signal: AbortSignal,
): Promise<void> {
  const silence = new AbortController();
  const wait = () => setTimeout(() => silence.abort(), SILENCE_MS);
  let timer = wait();
  try {
    const either = AbortSignal.any([signal, silence.signal]);
    for await (const frame of open({ ...NO_TIMEOUT, signal: either })) {
      clearTimeout(timer);
      timer = wait();
      take(frame);
    }
  } catch (error) {
    noteRefusal(error);
    const isRefusal = ConnectError.from(error).metadata.has("turnwire-reason");
    if (isRefusal && !signal.aborted) throw error;
  } finally {
    clearTimeout(timer);
    silence.abort();
  }
  if (!signal.aborted) throw new ConnectError("the stream has ended", Code.Unavailable);
}
