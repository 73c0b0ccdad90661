/** A real server in its own process. `turnwire` must be on the PATH. */

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Client, type Options, type TurnHandler, Worker, type WorkerOptions } from "turnwire";

export class Server {
  readonly data = mkdtempSync(join(tmpdir(), "turnwire-"));
  address = "127.0.0.1:0";
  readonly #flags: string[];
  #process: ChildProcess | undefined;
  #projects = 0;

  constructor(...flags: string[]) {
    this.#flags = flags;
  }

  /** Starts it, on the same port as before if it has run. */
  async start(): Promise<this> {
    const where = ["--data", this.data, "--listen", this.address, "--metrics", ""];
    const flags = ["serve", "--json", "--log-level", "error", ...where, ...this.#flags];
    const child = spawn("turnwire", flags, { stdio: ["ignore", "pipe", "inherit"] });
    this.#process = child;
    await once(child, "spawn");
    for await (const line of createInterface(child.stdout)) {
      const address = /"address": ?"([^"]+)"/.exec(line)?.[1];
      if (address) return Object.assign(this, { address });
    }
    throw new Error("the server did not start");
  }

  freeze(): void {
    this.#process?.kill("SIGSTOP");
  }

  async kill(): Promise<void> {
    if (this.#process?.kill("SIGKILL")) await once(this.#process, "exit");
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.kill();
    rmSync(this.data, { recursive: true });
  }

  /** A client and workers in a project of the test's own, which end with the test. */
  project(t: TestContext) {
    const project = `p${++this.#projects}`;
    const options: Options = { address: this.address, data: this.data, project };
    const client = new Client(options);
    t.after(() => client.close());
    function worker<State>(agent: string, more: WorkerOptions = {}): Worker<State> {
      const made = new Worker<State>(agent, { ...options, projects: [project], ...more });
      t.after(() => made.stop());
      return made;
    }
    /** A session with a worker, both named `name`. */
    async function agent<State>(name: string, handler: TurnHandler<State>, more?: WorkerOptions) {
      await client.createSession(name, { agent: name });
      return worker<State>(name, more).onTurn(handler).start();
    }
    return { project, options, client, worker, agent };
  }
}

/** Polls for what no event announces. */
export async function until<T>(look: () => Promise<T | undefined | false>): Promise<T> {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(20)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`never true: ${look}`);
}

export function question(client: Client, session: string) {
  return until(async () => (await client.confirmations(session))[0]);
}

export async function next<T>(feed: AsyncIterator<T>): Promise<T> {
  const { done, value } = await feed.next();
  if (done) throw new Error("the feed has ended");
  return value;
}
