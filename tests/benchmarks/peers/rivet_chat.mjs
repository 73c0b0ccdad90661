// The agent's turn as a Rivet actor with a workflow. It is run as `serve`, and again as `converse`.
import { readFileSync } from "node:fs";
import { actor, event, queue, setup } from "rivetkit";
import { createClient } from "rivetkit/client";
import { workflow } from "rivetkit/workflow";

const work = JSON.parse(readFileSync(new URL("work.json", import.meta.url)));

const chat = actor({
  state: work.state,
  events: { piece: event(), confirmation: event(), reply: event() },
  queues: { request: queue(), answer: queue() },
  run: workflow((context) =>
    context.loop("turns", async (turn) => {
      const asks = (await turn.queue.next("request", { names: ["request"] })).body[0] === "1";
      await turn.step("model", async (step) => {
        for (let count = 0; count < work.pieces; count++) step.broadcast("piece", work.piece);
        if (asks) step.broadcast("confirmation");
        return "the model's result";
      });
      if (asks) await turn.queue.next("answer", { names: ["answer"] });
      await turn.step("tool", async (step) => {
        step.state.turns += 1;
        step.broadcast("reply", step.state.turns);
        return "the tool's result";
      });
    }),
  ),
});

async function converse() {
  const client = createClient();
  const times = [];
  const open = (number) => {
    const talk = { number, connection: client.chat.getOrCreate([String(number)]).connect() };
    talk.connection.on("piece", (piece) => talk.pieces.push(piece));
    talk.connection.on("confirmation", () => talk.connection.send("answer", true));
    talk.connection.on("reply", (count) => talk.replied(count));
    return talk;
  };
  const take = async (talk, first, last) => {
    for (let turn = first; turn <= last; turn++) {
      const start = performance.now();
      const reply = new Promise((resolve) => Object.assign(talk, { pieces: [], replied: resolve }));
      const asks = (talk.number + turn) % work.askEvery === 0;
      await talk.connection.send("request", Number(asks) + work.request);
      if ((await reply) !== turn + 1 || talk.pieces.length !== work.pieces) {
        throw new Error(`turn ${turn} of conversation ${talk.number} went astray`);
      }
      times.push((performance.now() - start) / 1000);
    }
  };
  const talks = [];
  for (let number = 0; number < work.conversations; number++) {
    talks.push(open(number));
    await talks.at(-1).connection.ready;
    await take(talks.at(-1), 0, 0);
  }
  times.length = 0;
  const start = performance.now();
  await Promise.all(talks.map((talk) => take(talk, 1, work.turns)));
  console.log(JSON.stringify({ seconds: (performance.now() - start) / 1000, times }));
  process.exit();
}

if (process.argv[2] === "serve") setup({ use: { chat }, startEngine: false, startServices: false }).start();
else await converse();
