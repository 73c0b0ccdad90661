import { useRef, useState } from "preact/hooks";
import { describe, isOutage } from "../api/errors.ts";
import { RETRY_MS, sleep } from "./refresher.ts";

const ATTEMPTS = 5;

/** Repeats a call that is safe to repeat through a short outage, such as a restart. */
export async function persistently<T>(call: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      if (!isOutage(error) || attempt === ATTEMPTS) throw error;
      await sleep(RETRY_MS);
    }
  }
}

/** A change that a person asks for. Trying the same `content` again reuses its request id. */
export function useCommand() {
  const [state, setState] = useState({ busy: false, problem: "" });
  const last = useRef({ busy: false, content: "", requestId: "" });

  async function run(content: string, call: (requestId: string) => Promise<unknown>) {
    const own = last.current;
    if (own.busy) return;
    if (own.content !== content || !own.requestId) own.requestId = crypto.randomUUID();
    Object.assign(own, { busy: true, content });
    setState({ busy: true, problem: "" });
    let problem = "";
    try {
      await persistently(() => call(own.requestId));
      own.requestId = "";
    } catch (error) {
      problem = describe(error) + (isOutage(error) ? " It is safe to try again." : "");
    }
    own.busy = false;
    setState({ busy: false, problem });
  }

  return { ...state, run };
}
