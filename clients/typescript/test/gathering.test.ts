/** How a turn's output travels, against a server that answers only when the test says so. */

import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { promisify } from "node:util";

import { create, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import * as grpc from "@grpc/grpc-js";
import { type TurnHandler, Worker } from "turnwire";
import * as pb from "turnwire/v1";

import { until } from "./server.ts";

type Response = MessageInitShape<typeof pb.ResultSchema>["response"];

/** Grants one turn, and answers all but `record`, which waits for `acknowledge`. */
async function run(
  t: TestContext,
  handler: TurnHandler<unknown>,
  nextPiece = 1n,
  pieceBytes = 1n << 20n,
) {
  const calls: { request: pb.Call["request"]; acknowledge(): void }[] = [];
  const server = new grpc.Server();
  const same = (data: Buffer) => data;
  function exchange(stream: grpc.ServerDuplexStream<Buffer, Buffer>) {
    stream.on("data", (data: Buffer) => {
      for (const { id, request } of fromBinary(pb.ExchangeRequestSchema, data).calls) {
        const answer = (response: Response) => {
          const frame = create(pb.ExchangeResponseSchema, { results: [{ id, response }] });
          stream.write(Buffer.from(toBinary(pb.ExchangeResponseSchema, frame)));
        };
        const value = request.case === "requestConfirmation" ? { confirmation: {} } : {};
        const acknowledge = () => answer({ case: request.case, value } as Response);
        calls.push({ request, acknowledge });
        if (request.case === "attach") {
          const grant = { turn: { id: "p:t", state: pb.TurnState.RUNNING }, nextPiece, pieceBytes };
          answer({ case: "attach", value: { event: { case: "lease", value: { seconds: 600n } } } });
          answer({ case: "attach", value: { event: { case: "grant", value: grant } } });
        } else if (request.case !== "record" && request.case !== "abandon") acknowledge();
      }
    });
  }
  server.register("/turnwire.v1.ExchangeService/Exchange", exchange, same, same, "bidi");
  const bind = promisify(server.bindAsync.bind(server));
  const address = `127.0.0.1:${await bind("127.0.0.1:0", grpc.ServerCredentials.createInsecure())}`;
  const worker = await new Worker("a", { address, token: "" }).onTurn(handler).start();
  t.after(async () => {
    for (const call of calls) if (call.request.case === "record") call.acknowledge();
    await worker.stop();
    server.forceShutdown();
  });
  return async (name: string) => {
    const call = await until(async () => calls.find(({ request }) => request.case === name));
    return { ...call, ...(call.request.value as { output?: pb.Pieces; text?: string }) };
  };
}

function contents({ output }: { output?: pb.Pieces }) {
  return [Number(output?.first), output?.items.map((piece) => piece.content.value)];
}

test("neither a confirmation nor the end waits for an open record", async (t) => {
  const sent = Promise.withResolvers<void>();
  const call = await run(t, async (turn) => {
    await turn.say("a");
    await sent.promise;
    void turn.think("b");
    await turn.requestConfirmation("Ship?");
    void turn.say("c");
  });
  assert.deepEqual(contents(await call("record")), [1, ["a"]]);
  sent.resolve();
  assert.deepEqual(contents(await call("requestConfirmation")), [1, ["a", "b"]]);
  assert.deepEqual(contents(await call("endTurn")), [3, ["c"]]);
});

test("a writer waits once the window is full", async (t) => {
  let written = 0;
  const call = await run(t, async (turn) => {
    for (; written < 6; written++) await turn.say("x".repeat(100_000));
  });
  const record = await call("record");
  await until(async () => written === 5);
  record.acknowledge();
  const { output } = await call("endTurn");
  assert.equal(Number(output?.first), record.output!.items.length + 1);
  assert.equal(Number(output?.first) + output!.items.length, 7);
});

test("a large result is cut, and what is wrong fails its own call", async (t) => {
  const call = await run(
    t,
    async (turn) => {
      await assert.rejects(turn.say("x".repeat(101)), { reason: "LIMIT_EXCEEDED" });
      await assert.rejects(turn.record({ usage: { cost: NaN } }), { reason: "INVALID_ARGUMENT" });
      await assert.rejects(turn.record({} as never), TypeError);
      void turn.record({ toolResult: { id: "idx", output: "é".repeat(500) } });
      void turn.say("half \ud83d");
    },
    1n,
    100n,
  );
  const [result, text] = (await call("endTurn")).output!.items;
  const { id, output } = result?.content.value as pb.ToolResult;
  assert.deepEqual([result?.cut, id, output], [true, "idx", "é".repeat(48)]);
  assert.equal(text?.content.value, "half \ufffd");
});

test("a server without transcripts gets say", async (t) => {
  const call = await run(
    t,
    async (turn) => void (await Promise.all([turn.think("b"), turn.say("a")])),
    0n,
  );
  assert.equal((await call("say")).text, "a");
  assert.equal((await call("endTurn")).output, undefined);
});
