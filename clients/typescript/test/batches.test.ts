import assert from "node:assert/strict";
import { after, test } from "node:test";

import { next, Server } from "./server.ts";

const server = await new Server().start();
after(() => server[Symbol.asyncDispose]());

test("a gathered tell gives the receipt that a lone one does", async (t) => {
  const { client } = server.project(t);
  await client.createSession("box");
  const lone = await client.tell("box", "a", { requestId: "own" });
  const gathered = await Promise.all([client.tell("box", "b"), client.tell("box", "c")]);
  gathered.push(await client.tell("box", "d"));
  for (const [index, receipt] of gathered.entries()) {
    const { id, enqueuedAt } = await client.message(receipt);
    const text = "bcd"[index];
    const sequence = lone.sequence + 1 + index;
    assert.deepEqual(receipt, {
      ...lone,
      id,
      enqueuedAt,
      body: text,
      text,
      sequence,
      age: receipt.age,
    });
  }
});

test("one refusal in a batch spares the others", async (t) => {
  const { client } = server.project(t);
  await client.createSession("box");
  const [first, lost, last] = ["box", "nobody", "box"].map((to, n) => client.tell(to, `${n}`));
  await assert.rejects(lost!, { reason: "SESSION_NOT_FOUND" });
  assert.deepEqual([(await first!).text, (await last!).text], ["0", "2"]);
});

test("gathered and lone sends keep their order, and the bytes that they were given", async (t) => {
  const { client } = server.project(t);
  await client.createSession("box");
  const bytes = Buffer.from("2");
  const sends = [
    client.tell("box", "0"),
    client.tell("box", "1", { task: "t" }),
    client.tell("box", bytes),
    ...Array.from({ length: 600 }, (_, n) => client.tell("box", `${n + 3}`)),
  ];
  bytes.fill("x");
  await Promise.all(sends);
  const texts: string[] = [];
  for await (const batch of client.receiveBatches("box")) {
    texts.push(...batch.map((message) => message.text));
    await batch.ack();
    if (texts.length === sends.length) break;
  }
  assert.deepEqual(texts, [...sends.keys()].map(String));
  assert.equal((await client.session("box")).unread, 0);
});

test("a batch's refusal does not keep its other messages from being consumed", async (t) => {
  const { client, project } = server.project(t);
  await client.createSession("box");
  const sent = await Promise.all(["a", "b"].map((text) => client.tell("box", text)));
  const feed = client.receiveBatches("box");
  const batch = await next(feed);
  batch.splice(1, 0, { ...batch[0]!, id: `${project}:m999` });
  await assert.rejects(batch.ack(), { reason: "MESSAGE_NOT_FOUND" });
  for (const message of sent) assert.equal((await client.message(message)).state, "consumed");
  batch.length = 0;
  await batch.ack();
  await feed.return?.(undefined);
});

test("a message of a batch can be settled alone", async (t) => {
  const { client } = server.project(t);
  await client.createSession("box");
  const request = await client.request("box", "question");
  const note = await client.tell("box", "note");
  const feed = client.receiveBatches("box");
  const batch = await next(feed);
  await batch.shift()!.reply("answer");
  await batch.ack();
  assert.equal((await client.wait(request)).text, "answer");
  assert.equal((await client.message(note)).state, "consumed");
  await feed.return?.(undefined);
});
