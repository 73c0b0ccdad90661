/** Transcripts, the reads beside them, and erasure, against a real server. */

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { Client, type Entry } from "turnwire";

import { next, question, Server } from "./server.ts";

const server = await new Server().start();
after(() => server[Symbol.asyncDispose]());

const said = (entries: Entry[]) => entries.filter((e) => e.kind === "text").map((e) => e.text);

test("a transcript has every piece in order, and is paged both ways", async (t) => {
  const { client, agent } = server.project(t);
  await agent("a", async (turn) => {
    void turn.think("hm");
    void turn.record({ toolCall: { id: "1", name: "ls", input: { all: true } } });
    void turn.record({ usage: { inputTokens: 10, cost: 0.25 } });
    void turn.say("hello");
    turn.state = { n: 1 };
    return "done";
  });
  const entries = await Array.fromAsync(client.stream(await client.request("a", "go")));
  assert.deepEqual(
    entries.map((entry) => entry.kind),
    ["request", "turn", "thought", "tool_call", "usage", "text", "turn", "reply"],
  );
  assert.deepEqual(entries[3]?.toolCall?.input, { all: true });
  const positions = (some: Entry[]) => some.map((entry) => entry.position);
  const at = positions(entries);
  assert.deepEqual(positions(await client.transcript("a")), at);
  assert.deepEqual(positions(await client.transcript("a", { last: 2 })), at.slice(-2));
  const page = await client.transcript("a", { before: at[4], limit: 2 });
  assert.deepEqual([positions(page), page.more], [at.slice(2, 4), true]);
  const { inputTokens, cost } = await client.usage("a");
  assert.deepEqual([inputTokens, cost, await client.state("a")], [10, 0.25, { n: 1 }]);
});

test("a reader gets each piece once across a kill", async (t) => {
  const { client, agent } = server.project(t);
  const killed = Promise.withResolvers<void>();
  const numbers = Array.from({ length: 200 }, (_, n) => String(n));
  await agent("a", async (turn) => {
    for (const n of numbers) {
      await turn.say(n);
      if (n === "100") await killed.promise;
    }
  });
  await client.request("a", "go");
  const entries: Entry[] = [];
  for await (const entry of client.follow("a")) {
    entries.push(entry);
    if (entry.reply) break;
    if (entry.text !== "0") continue;
    await server.kill();
    killed.resolve();
    await server.start();
  }
  assert.deepEqual(said(entries), numbers);
});

test("an ended confirmation gives its answer", async (t) => {
  const { client, agent, project } = server.project(t);
  await agent("a", async (turn) => String(await turn.confirm("Ship?")));
  const request = await client.request("a", "go");
  await client.answer(await question(client, "a"), { approve: true, onBehalfOf: "ada" });
  const [ended] = await client.confirmations({ project, settled: true });
  assert.deepEqual(
    [ended?.messageId, ended?.answeredBy, ended?.onBehalfOf],
    [request.id, "@operator", "ada"],
  );
});

test("a session is updated, found, cancelled and deleted", async (t) => {
  const { client, project } = server.project(t);
  await client.createSession("a", { agent: "nobody" });
  await client.createSession("b");
  await client.updateSession("a", { labels: { team: "x" } });
  assert.equal((await client.sessions(project, { labels: { team: "x" } })).length, 1);
  const request = await client.request("a", "go");
  assert.equal((await client.cancelRequest(request)).outcome, "cancelled");
  assert.equal((await client.requests({ session: "a", outcome: "cancelled" }))[0]?.id, request.id);
  assert.deepEqual(await client.deleteSession("a"), { deleted: 1, errors: [] });
  await assert.rejects(client.transcript("a"), { reason: "SESSION_NOT_FOUND" });
});

test("tokens limit a watch of all, and an own one sees no other session", async (t) => {
  const { client, options, project } = server.project(t);
  await client.createSession("a");
  const reading = await client.createToken("reader", { roles: ["read"], projects: [project] });
  await using reader = new Client({ ...options, token: reading.secret });
  assert.equal((await next(reader.watch({ all: true }))).project, project);
  const { token, secret } = await client.createToken("guest", { own: true, expires: 3600 });
  assert.ok(token.own && token.expiresAt);
  await using guest = new Client({ ...options, token: secret });
  await assert.rejects(guest.request("a", "hi"), { reason: "SESSION_NOT_FOUND" });
});
