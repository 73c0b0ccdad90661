import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";

import { Client, Worker } from "turnwire";

import { next, question, Server } from "./server.ts";

test("sends, waits, turns and feeds all survive a killed server", async (t) => {
  const server = await new Server().start();
  const { client, agent } = server.project(t);
  try {
    await client.createSession("mailbox");
    await agent("a", async (turn) => `${await turn.confirm("Ship?")} on attempt ${turn.attempt}`);
    const reply = client.ask("a", "go");
    const asked = await question(client, "a");
    const events = client.watch("a");
    const mail = client.receive("mailbox");
    await next(events);
    await client.tell("mailbox", "before");
    await (await next(mail)).ack();

    const texts = Array.from({ length: 5000 }, (_, index) => `${index}`);
    const sends = texts.map((text) => client.tell("mailbox", text));
    await sends[300];
    await server.kill();
    const answer = client.answer(asked.id, { approve: true });
    await server.start();

    await Promise.all([answer, ...sends]);
    assert.equal((await reply).text, "true on attempt 1");
    assert.equal((await client.session("a")).turnsStarted, 1);
    assert.ok((await next(events)).kind);
    const received = [];
    const acks = [];
    await client.tell("mailbox", "last");
    for (let message = await next(mail); message.text !== "last"; message = await next(mail)) {
      received.push(message.text);
      acks.push(message.ack());
    }
    await Promise.all(acks);
    assert.deepEqual(received, texts);
    await client.close();
  } finally {
    await server[Symbol.asyncDispose]();
  }
});

test("a killed worker's turn is retried by another, which SIGTERM ends cleanly", async (t) => {
  await using server = await new Server("--lease-seconds", "2").start();
  const { client } = server.project(t);
  const env = { ...process.env, TURNWIRE_ADDRESS: server.address, TURNWIRE_DATA: server.data };
  function signoff() {
    const child = spawn(process.execPath, ["examples/signoff.ts"], { env, stdio: "inherit" });
    t.after(() => child.kill("SIGKILL"));
    return child;
  }
  await client.createSession("a", { agent: "signoff" });
  const request = await client.request("a", "v2");
  const first = signoff();
  const asked = await question(client, "a");
  first.kill("SIGKILL");
  await once(first, "exit");
  const second = signoff();
  await client.answer(asked.id, { approve: true });
  assert.equal((await client.wait(request)).text, "TypeScript signed");
  assert.equal((await client.turn((await client.session("a")).lastTurnId!)).attempt, 2);
  second.kill("SIGTERM");
  assert.deepEqual(await once(second, "exit"), [0, null]);
});

test("clients and workers move to the next address, and give up when there is none", async () => {
  await using first = await new Server("--no-auth").start();
  await using second = await new Server("--no-auth").start();
  const options = { address: [first.address, second.address], token: "" };
  await using client = new Client(options);
  await using _ = await new Worker("echo", options).onTurn((turn) => turn.text).start();
  for (const serving of [first, second]) {
    await client.createSession("a", { agent: "echo" });
    assert.equal((await client.ask("a", "hello")).text, "hello");
    assert.equal((await client.session("a")).turnsStarted, 1);
    await serving.kill();
  }
  const unavailable = { reason: "UNAVAILABLE", message: new RegExp(second.address) };
  await using late = new Client(options);
  await Promise.all([
    assert.rejects(late.ask("a", "anyone?"), unavailable),
    assert.rejects(late.session("a"), unavailable),
    assert.rejects(new Worker("echo", options).onTurn(() => {}).serve(), unavailable),
  ]);
});

// Without keepalive pings, these calls would never end.
test("a frozen server is left for the next address", { timeout: 60_000 }, async () => {
  await using first = await new Server("--no-auth").start();
  await using second = await new Server("--no-auth").start();
  const options = { address: [first.address, second.address], token: "" };
  await using client = new Client(options);
  await using _ = await new Worker("echo", options).onTurn((turn) => turn.text).start();
  await client.createSession("old");
  first.freeze();
  await client.createSession("a", { agent: "echo" });
  assert.equal((await client.sessions()).length, 1);
  assert.equal((await client.ask("a", "hello")).text, "hello");
});
