/** The exchange streams, against a scripted server that can show frames and misbehave on cue. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { test, type TestContext } from "node:test";
import { promisify } from "node:util";

import { create, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import * as grpc from "@grpc/grpc-js";
import { Client, type Options } from "turnwire";
import * as pb from "turnwire/v1";

import { until } from "./server.ts";

type Response = MessageInitShape<typeof pb.ResultSchema>["response"];
type Script = (request: pb.Call["request"]) => Response | "break";

const ACCEPTED: Response = { case: "send", value: { message: { id: "p:1" } } };
const MOVING: Response = { case: "refusal", value: { reason: "UNAVAILABLE", message: "moving" } };

/** A message on a task is a call of its own, where a plain one would join a batch. */
const alone = (client: Client, to: string, body: string | Uint8Array) =>
  client.tell(to, body, { task: "t" });

async function scripted(t: TestContext, script: Script, options: Options = {}) {
  const frames: pb.Call[][] = [];
  const seen = { discards: 0, consumes: 0 };
  const server = new grpc.Server();
  const same = (data: Buffer) => data;
  function exchange(stream: grpc.ServerDuplexStream<Buffer, Buffer>) {
    stream.on("data", (data: Buffer) => {
      const { calls } = fromBinary(pb.ExchangeRequestSchema, data);
      frames.push(calls);
      for (const { id, request } of calls) {
        const response = script(request);
        if (response === "break") return stream.emit("error", { code: grpc.status.UNAVAILABLE });
        if (!response) continue;
        const frame = create(pb.ExchangeResponseSchema, { results: [{ id, response }] });
        stream.write(Buffer.from(toBinary(pb.ExchangeResponseSchema, frame)));
      }
    });
  }
  function discard(_: unknown, respond: grpc.sendUnaryData<Buffer>) {
    seen.discards++;
    respond({ code: grpc.status.UNAVAILABLE });
  }
  function consume(_: unknown, respond: grpc.sendUnaryData<Buffer>) {
    if (seen.consumes++) return respond({ code: grpc.status.UNAVAILABLE });
    const page = create(pb.ConsumeInboxResponseSchema, { messages: [{ id: "p:1" }] });
    respond(null, Buffer.from(toBinary(pb.ConsumeInboxResponseSchema, page)));
  }
  function follow(stream: grpc.ServerWritableStream<Buffer, Buffer>) {
    const frame = create(pb.FollowTranscriptResponseSchema, { entries: [{ position: "alone" }] });
    stream.write(Buffer.from(toBinary(pb.FollowTranscriptResponseSchema, frame)));
  }
  server.register(
    "/turnwire.v1.HistoryService/FollowTranscript",
    follow,
    same,
    same,
    "serverStream",
  );
  server.register("/turnwire.v1.MailService/ConsumeInbox", consume, same, same, "unary");
  server.register("/turnwire.v1.ExchangeService/Exchange", exchange, same, same, "bidi");
  server.register("/turnwire.v1.RecoveryService/Discard", discard, same, same, "unary");
  const bind = promisify(server.bindAsync.bind(server));
  const address = `127.0.0.1:${await bind("127.0.0.1:0", grpc.ServerCredentials.createInsecure())}`;
  const client = new Client({
    token: "",
    ...options,
    address: [options.address ?? [], address].flat(),
  });
  t.after(async () => {
    await client.close();
    server.forceShutdown();
  });
  return { client, frames, seen };
}

function textOf(request: pb.Call["request"]): unknown {
  return request.case === "send" && request.value.body?.content.value;
}

test("concurrent calls share frames, in order", async (t) => {
  const { client, frames } = await scripted(t, () => ACCEPTED);
  const texts = Array.from({ length: 1000 }, (_, index) => `${index}`);
  await Promise.all(texts.map((text) => alone(client, "a", text)));
  assert.deepEqual(
    frames.flat().map((call) => textOf(call.request)),
    texts,
  );
  assert.equal(frames.length, 4);
});

test("large calls are split between frames, and one too large fails alone", async (t) => {
  const { client } = await scripted(t, () => ACCEPTED);
  const large = Array.from({ length: 8 }, () => alone(client, "a", new Uint8Array(1 << 20)));
  await assert.rejects(alone(client, "a", new Uint8Array(5 << 20)), { reason: "LIMIT_EXCEEDED" });
  assert.equal((await Promise.all(large)).length, 8);
});

test("an answer passes a flood that the server has not answered", async (t) => {
  const { client, frames } = await scripted(t, (request) => {
    if (request.case === "answer")
      return { case: "answer", value: { confirmation: { id: "p:9" } } };
    return undefined;
  });
  const flood = Promise.allSettled(Array.from({ length: 5000 }, () => alone(client, "a", "x")));
  await until(async () => frames.flat().length >= 2048);
  assert.equal((await client.answer("p:9", { approve: true })).id, "p:9");
  assert.equal(frames.flat().length, 2049, "the window holds back the rest of the flood");
  await client.close();
  assert.ok(
    (await flood).every((send) => send.status === "rejected" && send.reason.reason === "CLOSED"),
  );
});

test("a send whose receipt is lost goes again with the same request id", async (t) => {
  let calls = 0;
  const { client, frames } = await scripted(t, () => (++calls === 1 ? "break" : ACCEPTED));
  await alone(client, "a", "once");
  const [first, second] = frames.flat().map((call) => call.request.value as pb.SendRequest);
  assert.ok(first?.requestId);
  assert.deepEqual(second, first);
});

test("sends keep their order while a project is moving, and other projects go on", async (t) => {
  const accepted: unknown[] = [];
  let moving = true;
  const { client, frames } = await scripted(t, (request) => {
    if (moving && textOf(request) !== "elsewhere") return MOVING;
    accepted.push(textOf(request));
    return ACCEPTED;
  });
  const sends = ["1", "2", "3"].map((text) => alone(client, "p/a", text));
  await until(async () => frames.flat().length > 3);
  await alone(client, "q/a", "elsewhere");
  moving = false;
  await Promise.all([...sends, alone(client, "p/a", "4")]);
  assert.deepEqual(accepted, ["elsewhere", "1", "2", "3", "4"]);
});

test("a project that stays unavailable fails its calls after retrySeconds", async (t) => {
  const { client } = await scripted(t, () => MOVING, { retrySeconds: 0.2 });
  const sends = ["1", "2"].map((text) => alone(client, "a", text));
  await Promise.all(sends.map((send) => assert.rejects(send, { reason: "UNAVAILABLE" })));
});

test("a caller that stops waiting tells the server", async (t) => {
  const { client, frames } = await scripted(t, () => undefined);
  const giveUp = new AbortController();
  const waiting = client.wait("p:1", { signal: giveUp.signal });
  await until(async () => frames.length === 1);
  giveUp.abort(new Error("enough"));
  await assert.rejects(waiting, /enough/);
  const abandon = await until(async () => frames[1]?.[0]);
  assert.deepEqual([abandon.id, abandon.request.case], [frames[0]![0]!.id, "abandon"]);
});

test("a call that would act twice is not repeated", async (t) => {
  const { client, seen } = await scripted(t, () => undefined);
  await assert.rejects(client.discard({ all: true }), { reason: "UNAVAILABLE" });
  assert.equal(seen.discards, 1);
});

test("consuming that is cut off gives what it took", async (t) => {
  const { client } = await scripted(t, () => undefined);
  const taken = await client.consumeInbox("a");
  assert.deepEqual([taken.map(({ id }) => id), taken.complete], [["p:1"], false]);
  await assert.rejects(client.consumeInbox("a"), { reason: "UNAVAILABLE" });
});

test("an address that accepts connections and says nothing is passed over", async (t) => {
  const silent = createServer((socket) => t.after(() => socket.destroy())).listen(0, "127.0.0.1");
  t.after(() => silent.close());
  await once(silent, "listening");
  const address = `127.0.0.1:${(silent.address() as AddressInfo).port}`;
  const { client } = await scripted(t, () => ACCEPTED, { address });
  assert.equal((await alone(client, "a", "hello")).id, "p:1");
});

test("a follower pulls one frame beyond what it reads, resumes, and says when it leaves", async (t) => {
  const positions = ["a", "b", "c"];
  const { client, frames } = await scripted(t, (request) => {
    if (request.case === "abandon") return undefined;
    if (request.case === "next" && positions.length === 2) return MOVING;
    return { case: "followTranscript", value: { entries: [{ position: positions.shift() }] } };
  });
  const read = [];
  for await (const { position } of client.follow("bot")) {
    if (read.push(position) === 2) {
      await until(async () => !positions.length);
      break;
    }
  }
  await until(async () => frames.flat().length >= 5);
  const calls = frames.flat().map(({ request }) => request);
  assert.deepEqual(read, ["a", "b"]);
  assert.deepEqual(
    calls.map((call) => (call.case === "followTranscript" ? call.value.after : call.case)),
    ["", "next", "a", "next", "abandon"],
  );
});

test("a follower makes an RPC of its own if the exchange's node cannot reach it", async (t) => {
  const { client } = await scripted(t, () => MOVING);
  await using entries = client.follow("bot");
  assert.equal((await entries.next()).value.position, "alone");
});

test("a follower is told if the server does not know the call", async (t) => {
  const unknown = { reason: "INVALID_ARGUMENT", metadata: { field: "request" } };
  const { client } = await scripted(t, () => ({ case: "refusal", value: unknown }));
  await assert.rejects(client.follow("bot").next(), { reason: "UNIMPLEMENTED" });
});
