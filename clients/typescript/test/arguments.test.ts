import assert from "node:assert/strict";
import { after, test } from "node:test";

import { Worker } from "turnwire";

import { next, Server } from "./server.ts";

const server = await new Server().start();
after(() => server[Symbol.asyncDispose]());

const BROKEN = "half \ud83d";

test("what the wire cannot carry is refused by name", async (t) => {
  const { client } = server.project(t);
  await client.createSession("box");
  const calls: [string, () => unknown][] = [
    ["task", () => client.tell("box", "x", { task: BROKEN })],
    ["requestId", () => client.tell("box", "x", { requestId: BROKEN })],
    ["labels", () => client.createSession("a", { labels: { text: BROKEN } })],
    ["name", () => client.session(BROKEN)],
    ["sessions", () => next(client.receive(BROKEN))],
    ["session", () => next(client.watch(BROKEN))],
    ["window", () => next(client.receive("box", { window: 2 ** 32 }))],
    ["count", () => client.waitFor(["default:1"], { count: 2 ** 32 })],
    ["after", () => next(client.watch("box", { after: -1 }))],
    ["after", () => next(client.watch("box", { after: 1.5 }))],
    ["generation", () => client.setTimer("box", "t", { delay: 1, generation: 2 ** 70 })],
    ["timeout", () => client.wait("default:1", { timeout: NaN })],
    ["agent", () => new Worker(BROKEN)],
    ["capacity", () => new Worker("a", { capacity: 2 ** 32 })],
    ["retrySeconds", () => new Worker("a", { retrySeconds: NaN })],
  ];
  for (const [field, call] of calls) {
    await assert.rejects(async () => call(), { reason: "INVALID_ARGUMENT", metadata: { field } });
  }
  await assert.rejects(client.wait(7 as never), { name: "TypeError", message: /expected an id/ });
});

test("prose with a lone surrogate is still delivered", async (t) => {
  const { client, agent } = server.project(t);
  await agent("a", () => Promise.reject(new Error(BROKEN)));
  assert.match((await client.ask("a", "x")).error!, /half \ufffd/);
});
