import assert from "node:assert/strict";
import { after, test, type TestContext } from "node:test";

import { Client, type Message } from "turnwire";

import { question, Server, until } from "./server.ts";

const server = await new Server().start();
after(() => server[Symbol.asyncDispose]());

/** Open requests that alternate between two projects. Withdrawing one ends it. */
async function twoProjects(t: TestContext) {
  const { client, project, options } = server.project(t);
  const boxes = ["box", `${project}-other/box`];
  for (const box of boxes) await client.createSession(box);
  const requests = [];
  for (const box of [...boxes, ...boxes, ...boxes]) requests.push(await client.request(box, "x"));
  return { client, requests, project, options };
}

const answered = (replies: Message[]) => replies.map((reply) => reply.inReplyTo);

for (const ending of [[5, 0, 3, 1, 4, 2], [3], [5, 1], [4, 1, 0], [5, 4, 3, 2, 0]]) {
  test(`a wait across projects ends with its count of ${ending.length}`, async (t) => {
    const { client, requests } = await twoProjects(t);
    const waiting = client.waitFor(requests, ending.length < 6 ? { count: ending.length } : {});
    for (const index of ending) {
      assert.equal(await Promise.race([waiting, client.sessions().then(() => "open")]), "open");
      await client.withdraw(requests[index]!);
    }
    const ids = ending.toSorted().map((index) => requests[index]!.id);
    assert.deepEqual(answered(await waiting), ids);
  });
}

test("it gives every reply so far once, and refuses what it cannot wait for", async (t) => {
  const { client, requests, project } = await twoProjects(t);
  const ended = requests.slice(0, 3);
  for (const request of ended) await client.withdraw(request);
  const replies = await client.waitFor([...requests, ...requests], { count: 1 });
  assert.deepEqual(
    answered(replies),
    ended.map((request) => request.id),
  );
  await assert.rejects(client.waitFor(requests, { count: 7 }), { reason: "INVALID_ARGUMENT" });
  await assert.rejects(client.waitFor(requests, { timeout: 0.05 }), { name: "TimeoutError" });
  const unknown = client.waitFor([ended[0]!, `${project}-other:999`], { count: 1 });
  await assert.rejects(unknown, { reason: "MESSAGE_NOT_FOUND" });
});

test("a token that only sends can wait across projects", async (t) => {
  const { client, requests, options } = await twoProjects(t);
  const { secret } = await client.createToken("sender", { roles: ["send"] });
  await using sender = new Client({ ...options, token: secret });
  await client.withdraw(requests[1]!);
  assert.deepEqual(answered(await sender.waitFor(requests, { count: 1 })), [requests[1]!.id]);
});

test("a confirmation is waited for like a request", async (t) => {
  const { client, agent } = server.project(t);
  await agent("a", async (turn) => {
    const asked = await turn.requestConfirmation("Ship?", { key: "ship" });
    if (asked.outcome) return (await turn.wait(asked)).outcome;
    await turn.wakeWhen([asked]);
    return turn.yield();
  });
  const request = await client.request("a", "x");
  const asked = await question(client, "a");
  await until(async () => !(await client.session("a")).turnId);
  await client.answer(asked, { approve: true });
  assert.equal((await client.wait(request)).text, "approved");
});
