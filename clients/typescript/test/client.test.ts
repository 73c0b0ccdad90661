import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { create, isMessage } from "@bufbuild/protobuf";
import { anyPack, AnySchema, anyUnpack, StringValueSchema } from "@bufbuild/protobuf/wkt";
import { Client, TurnwireError } from "turnwire";
import * as pb from "turnwire/v1";

import { next, Server, until } from "./server.ts";

const server = await new Server("--lease-seconds", "2").start();
after(() => server[Symbol.asyncDispose]());

test("records have words, numbers and dates", async (t) => {
  const { client, project } = server.project(t);
  const session = await client.createSession("a", { agent: "x", labels: { team: "blue" } });
  assert.partialDeepStrictEqual(session, {
    name: `${project}/a`,
    status: "idle",
    generation: 1,
    parent: undefined,
    labels: { team: "blue" },
  });
  assert.ok(session.createdAt instanceof Date);
  const receipt = await client.tell("a", "hello");
  const record = { kind: "informational", state: "parked", origin: "human", text: "hello" };
  assert.partialDeepStrictEqual(receipt, { ...record, outcome: undefined });
  assert.partialDeepStrictEqual(await client.message(receipt), record);
  assert.equal((await client.session("a")).unread, 1);
  await client.createSession("b");
  const page = await client.sessions(project, { limit: 1 });
  const rest = await client.sessions(project, { pageToken: page.nextPageToken });
  assert.deepEqual([page.length, rest[0]?.name, rest.complete], [1, `${project}/b`, true]);
});

test("text, bytes and protobuf messages arrive as they were sent", async (t) => {
  const { client } = server.project(t);
  await client.createSession("a");
  const packed = anyPack(StringValueSchema, create(StringValueSchema, { value: "inside" }));
  for (const body of ["naïve 🧵", Uint8Array.of(0, 255), packed]) await client.tell("a", body);
  const [text, bytes, message] = (await client.peek("a")).map(({ body }) => body);
  assert.equal(text, "naïve 🧵");
  assert.deepEqual([...(bytes as Uint8Array)], [0, 255]);
  assert.ok(isMessage(message, AnySchema));
  assert.equal(anyUnpack(message, StringValueSchema)?.value, "inside");
});

test("a body that claims to be JSON and is not reads as text", async (t) => {
  const { client } = server.project(t);
  const { name } = await client.createSession("a");
  const body = { content: { case: "json", value: "{oops" } } as const;
  await client.rpc(pb.MailService.method.send, { to: name, kind: pb.Kind.INFORMATIONAL, body });
  assert.equal((await client.peek("a"))[0]?.text, "{oops");
});

test("a limit that is no count does not pass for an empty inbox", async (t) => {
  const { client } = server.project(t);
  for (const limit of [-1, NaN]) {
    await assert.rejects(client.peek("a", { limit }), { reason: "INVALID_ARGUMENT" });
  }
});

test("a refusal has its reason and metadata, on a stream and in a unary call", async (t) => {
  const { client } = server.project(t);
  await client.createSession("reviewer");
  for (const call of [() => client.tell("reviwer", "hello"), () => client.session("reviwer")]) {
    const error = await call().catch((error) => error);
    assert.ok(error instanceof TurnwireError);
    assert.equal(error.reason, "SESSION_NOT_FOUND");
    assert.match(error.metadata.suggestions!, /reviewer/);
  }
});

test("bad arguments are refused by name, and nothing is sent", async (t) => {
  const { client } = server.project(t);
  await client.createSession("a");
  const field = (field: string) => ({ reason: "INVALID_ARGUMENT", metadata: { field } });
  await assert.rejects(client.tell("a", "\ud800"), field("body"));
  await assert.rejects(client.tell("a", "x", { ttl: NaN }), field("ttl"));
  await assert.rejects(client.tell("a", "x", { deliverAt: new Date("soon") }), field("deliverAt"));
  await assert.rejects(client.request("a", "x", { mode: "shout" as never }), field("mode"));
  await assert.rejects(client.hold({}), field("scope"));
  await assert.rejects(client.discard("a", { items: [] }), field("items"));
  await assert.rejects(client.tell("a", 7 as never), TypeError);
  await assert.rejects(client.answer("p:1", { approve: "no" as never }), TypeError);
  await assert.rejects(client.createSession("b", { permissions: "write" }), TypeError);
  assert.throws(() => new Client({ address: "localhost" }), field("address"));
  assert.throws(() => new Client(server.address as never), TypeError);
  assert.deepEqual(await client.peek("a"), []);
});

test("a request id gives the first message again", async (t) => {
  const { client } = server.project(t);
  await client.createSession("a");
  const first = await client.tell("a", "x", { requestId: "one" });
  assert.equal((await client.tell("a", "x", { requestId: "one" })).id, first.id);
  await assert.rejects(client.tell("a", "y", { requestId: "one" }), {
    reason: "REQUEST_ID_REUSED",
  });
});

test("a timeout leaves the request open, and a deadline ends it", async (t) => {
  const { client } = server.project(t);
  await client.createSession("a");
  const request = await client.request("a", "anyone?");
  await assert.rejects(client.wait(request, { timeout: 0.05 }), { name: "TimeoutError" });
  assert.equal((await client.message(request)).replyExpected, true);
  assert.equal((await client.ask("a", "quick", { deadline: 0.05 })).outcome, "timed_out");
  await client.withdraw(request);
  assert.equal((await client.wait(request, { timeout: Infinity })).outcome, "cancelled");
});

test("thousands of messages are listed, and received once and in order", async (t) => {
  const { client } = server.project(t);
  await client.createSession("a");
  const texts = Array.from({ length: 2500 }, (_, index) => `${index}`);
  await Promise.all(texts.map((text) => client.tell("a", text)));
  assert.deepEqual(
    (await client.peek("a")).map(({ text }) => text),
    texts,
  );
  const [received, acks] = [[] as string[], [] as Promise<void>[]];
  for await (const message of client.receive("a")) {
    acks.push(message.ack());
    if (received.push(message.text) === texts.length) break;
  }
  await Promise.all(acks);
  assert.deepEqual(received, texts);
  assert.equal((await client.session("a")).unread, 0);
});

test("a receiver replies, fails and gives back", async (t) => {
  const { client } = server.project(t);
  await client.createSession("a");
  await using mail = client.receive("a");
  const good = client.ask("a", "good");
  await (await next(mail)).nack();
  const again = await next(mail);
  assert.equal(again.attempts, 2);
  await again.reply("fine");
  assert.equal((await good).text, "fine");
  const bad = client.ask("a", "bad");
  await (await next(mail)).fail("");
  assert.equal((await bad).outcome, "failed");
});

test("leaving a loop returns unseen mail without counting an attempt", async (t) => {
  const { client } = server.project(t);
  await client.createSession("a");
  const texts = ["1", "2", "3", "4", "5"];
  for (const text of texts) await client.tell("a", text);
  for (const text of texts) {
    let taken;
    for await (taken of client.receive("a")) break;
    assert.deepEqual([taken?.text, taken?.attempts], [text, 1]);
    await taken?.ack();
  }
});

test("the message in hand keeps its lease while one that was passed over returns", async (t) => {
  const { client } = server.project(t);
  await client.createSession("a");
  await using mail = client.receive("a");
  await client.tell("a", "passed over");
  await client.tell("a", "in hand");
  const [passedOver, inHand] = [await next(mail), await next(mail)];
  await until(async () => (await client.message(passedOver)).attempts > 1);
  assert.partialDeepStrictEqual(await client.message(inHand), { state: "delivered", attempts: 1 });
});

test("closing ends feeds and waits, and returns unsettled mail", async (t) => {
  const { client, options } = server.project(t);
  await client.createSession("a");
  const request = await client.request("a", "x");
  const closing = new Client(options);
  const [mail, events] = [closing.receive("a", { renew: true }), closing.watch("a")];
  await next(mail);
  await next(events);
  const ends = Promise.all([mail.next(), Array.fromAsync(events)]);
  const waiting = assert.rejects(closing.wait(request), { reason: "CLOSED" });
  await closing.close();
  assert.equal((await ends)[0].done, true);
  await waiting;
  await assert.rejects(closing.tell("a", "late"), { reason: "CLOSED" });
  assert.equal((await client.message(request)).state, "queued");
});

test("a watcher gets a snapshot and then events, and resumes after one", async (t) => {
  const { client } = server.project(t);
  await client.createSession("a", { agent: "x" });
  await using events = client.watch("a");
  assert.equal((await next(events)).snapshot?.sessions.length, 1);
  const [first, second] = [await client.tell("a", "1"), await client.tell("a", "2")];
  const event = await next(events);
  assert.deepEqual([event.kind, event.message?.id], ["message", first.id]);
  await using resumed = client.watch("a", { after: event.sequence });
  assert.equal((await next(resumed)).message?.id, second.id);
});

test("timers outlast a callback's error, and stop at a rollback", async (t) => {
  const { client } = server.project(t);
  const logged = t.mock.method(console, "error", () => {});
  await client.createSession("a", { agent: "x" });
  const ticking = await client.every("a", 0.01, () => Promise.reject(new Error("oops")));
  const kinds: unknown[] = [];
  const tail = await client.tail("a", (event) => kinds.push(event.kind));
  await client.tell("a", "x");
  await until(async () => logged.mock.callCount() > 1 && kinds.includes("message"));
  await client.rollback("a");
  await Promise.all([ticking.stopped(), tail.stopped()]);
  assert.deepEqual([ticking.active, tail.active], [false, false]);
});

test("held requests can be previewed, listed and discarded", async (t) => {
  const { client, project } = server.project(t);
  await client.createSession("a", { agent: "x" });
  const request = await client.request("a", "x");
  assert.equal((await client.recovery("a")).wouldStartTurnOnRestart, true);
  assert.equal((await client.hold({ project })).scope.project, project);
  const { items } = await client.holdStatus({ project });
  assert.partialDeepStrictEqual(items, [{ kind: "request", messageId: request.id, held: true }]);
  assert.equal((await client.discard("a")).count, 1);
  assert.equal((await client.wait(request)).outcome, "cancelled");
  assert.deepEqual((await client.release({ project })).remaining, []);
  await client.setContinuation(false, { project });
  assert.partialDeepStrictEqual((await client.continuation(project)).settings, [
    { project, enabled: false },
  ]);
});

test("a given token is the only one used, and revoking it ends its waits", async (t) => {
  const { client, options } = server.project(t);
  await client.createSession("a");
  const request = await client.request("a", "x");
  const { secret, token } = await client.createToken("reader", { roles: ["read"] });
  assert.deepEqual(token.roles, ["read"]);
  await using reader = new Client({ ...options, token: secret });
  await using blank = new Client({ ...options, token: "" });
  await assert.rejects(blank.tell("a", "x"), { reason: "UNAUTHENTICATED" });
  const waiting = assert.rejects(reader.wait(request), { reason: "UNAUTHENTICATED" });
  await assert.rejects(reader.tell("a", "x"), { reason: "PERMISSION_DENIED" });
  await client.revokeToken("reader");
  await waiting;
});

test("rooms, backups and the generated stubs work through the client", async (t) => {
  const { client, project } = server.project(t);
  await client.createSession("a");
  await client.updateRoom("everyone", { add: ["a"] });
  assert.deepEqual((await client.room("everyone")).members, [`${project}/a`]);
  const { session } = await client.rpc(pb.SessionService.method.getSession, {
    name: `${project}/a`,
  });
  assert.equal(session?.status, pb.SessionStatus.IDLE);
  const path = join(server.data, "copy");
  assert.equal(await client.backup(path), readFileSync(path).length);
  assert.match(readFileSync(path, "latin1"), /^SQLite format 3/);
});
