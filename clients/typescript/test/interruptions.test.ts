import assert from "node:assert/strict";
import { once } from "node:events";
import { after, test } from "node:test";

import type { Turn } from "turnwire";

import { Server } from "./server.ts";

const server = await new Server().start();
after(() => server[Symbol.asyncDispose]());

test("a continuation keeps its first trigger, and a wake sees its request's age", async (t) => {
  const { client, worker } = server.project(t);
  await client.createSession("a", { agent: "a" });
  await client.createSession("box");
  const reply = client.ask("a", "x");
  const seen: string[] = [];
  let started = Promise.withResolvers<void>();
  async function handler(turn: Turn) {
    seen.push(`${turn.trigger} of ${turn.firstTrigger}`);
    if (turn.trigger !== "continuation") {
      started.resolve();
      return void (await once(turn.signal, "abort"));
    }
    if (turn.firstTrigger === "result") return `${turn.message!.age >= 1}`;
    await turn.request("box", "x", { deadline: 1.1 });
    return turn.yield();
  }
  for (let stops = 0; stops < 2; stops++, started = Promise.withResolvers()) {
    const running = await worker("a").onTurn(handler).start();
    await started.promise;
    await running.stop();
  }
  await worker("a").onTurn(handler).start();
  assert.equal((await reply).text, "true");
  const expected = ["request", "result"].flatMap((first) => [
    `${first} of ${first}`,
    `continuation of ${first}`,
  ]);
  assert.deepEqual(seen, expected);
});

test("an interrupt of a session that has yielded names what goes on", async (t) => {
  const { client, agent, project } = server.project(t);
  await agent("a", async (turn) => {
    if (turn.text !== "fan out") return;
    await turn.delegate("absent", "x", { name: "child" });
    await turn.yield();
  });
  const first = await client.request("a", "fan out");
  await client.ask("a", "after the yield");
  const { turnId, openIds, children, text } = (
    await client.request("a", "stop", { mode: "interrupt" })
  ).interruption!;
  assert.deepEqual([turnId, openIds, children], [undefined, [first.id], [`${project}/child`]]);
  assert.match(text, /--tree/);
});
