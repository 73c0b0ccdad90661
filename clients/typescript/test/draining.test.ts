import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { after, test, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { type Client, type Job, type Turn, Worker } from "turnwire";

import { Server, until } from "./server.ts";

const server = await new Server().start();
after(() => server[Symbol.asyncDispose]());

function untilDraining(client: Client, agent: string) {
  return until(async () => !(await client.serverInfo()).workers[agent]);
}

async function endedTurns(client: Client, session: string) {
  const turns = (await client.transcript(session)).map(({ turn }) => turn);
  return turns.filter((turn) => turn?.endedAt).map((turn) => turn!);
}

test("a rolling deploy under load repeats no turn, loses none, and fails no request", async (t) => {
  const { client, worker } = server.project(t);
  const served: string[] = [];
  async function handler(turn: Turn) {
    served.push(turn.text);
    await sleep(5);
  }
  let serving = await worker("rolling").onTurn(handler).start();
  let deploying = true;
  const asked: string[] = [];
  const customers = Array.from({ length: 20 }, async (_, customer) => {
    for (let count = 0; deploying && count < 2000; count++) {
      const text = `${customer} ${count}`;
      asked.push(text);
      assert.equal((await client.ask(`s${customer}`, text, { create: "rolling" })).outcome, "ok");
    }
  });
  for (let deploys = 0; deploys < 3; deploys++) {
    const next = await worker("rolling").onTurn(handler).start();
    await serving.drain();
    serving = next;
  }
  deploying = false;
  await Promise.all(customers);
  assert.deepEqual(served.sort(), asked.sort());
  const sessions = await Promise.all(customers.map((_, n) => client.session(`s${n}`)));
  assert.equal(
    sessions.reduce((sum, { turnsStarted }) => sum + turnsStarted, 0),
    asked.length,
  );
});

test("a draining worker takes nothing new, hears cancels, and waits for its jobs", async (t) => {
  const { client, agent } = server.project(t);
  const started = Promise.withResolvers<Job>();
  const cancelled = Promise.withResolvers<void>();
  const worker = await agent(
    "jobs",
    async (turn) => {
      if (turn.text === "job") return started.resolve(await turn.job("build"));
      await once(turn.signal, "abort");
      cancelled.resolve();
    },
    { drainSeconds: 3600 },
  );
  await client.ask("jobs", "job");
  const stuck = await client.request("other", "stay", { create: "jobs" });
  await until(async () => (await client.session("other")).turnId);
  let drained = false;
  const draining = worker.drain().then(() => (drained = true));
  await untilDraining(client, "jobs");
  const late = await client.request("late", "stay", { create: "jobs" });
  await client.cancelRequest(stuck);
  await cancelled.promise;
  await until(async () => !(await client.session("other")).turnId);
  assert.equal(drained, false);
  assert.equal((await (await started.promise).reply("built")).outcome, "ok");
  await draining;
  assert.equal((await client.message(late)).state, "queued");
});

test("at its limit a drain hands a turn back, and keeps the step that just finished", async (t) => {
  const { client, agent, worker } = server.project(t);
  const inStep = Promise.withResolvers<void>();
  let calls = 0;
  async function handler(turn: Turn) {
    const text = await turn.step("model", async () => {
      inStep.resolve();
      await once(turn.signal, "abort");
      await turn.say("paid for");
      return `call ${++calls}`;
    });
    return `${text}, attempt ${turn.attempt}`;
  }
  const first = await agent("limit", handler, { drainSeconds: 0.05 });
  const reply = client.ask("limit", "go");
  await inStep.promise;
  await first.drain();
  await worker("limit").onTurn(handler).start();
  assert.equal((await reply).text, "call 1, attempt 1");
  const [back] = await endedTurns(client, "limit");
  assert.deepEqual([back!.handedBack, back!.unfinishedSteps], [true, []]);
  assert.ok((await client.transcript("limit")).some(({ text }) => text === "paid for"));
});

async function waitingProcess(t: TestContext) {
  const { client, project } = server.project(t);
  const env = { ...process.env, TURNWIRE_ADDRESS: server.address, TURNWIRE_DATA: server.data };
  const child = spawn(process.execPath, ["test/draining-worker.ts"], { env, stdio: "inherit" });
  t.after(() => child.kill("SIGKILL"));
  const exit = once(child, "exit");
  const request = await client.request("a", "go", { create: "waiter" });
  const asked = await until(async () => (await client.questions({ project }))[0]);
  child.kill("SIGTERM");
  await untilDraining(client, "waiter");
  return { client, child, exit, request, asked };
}

test("SIGTERM lets a turn finish, and then the process ends", async (t) => {
  const { client, exit, request, asked } = await waitingProcess(t);
  await client.respond(asked, { text: "yes" });
  assert.equal((await client.wait(request)).text, "yes");
  assert.deepEqual(await exit, [0, null]);
  assert.equal((await client.session("a")).turnsStarted, 1);
});

test("a second signal hands the turn back at once", async (t) => {
  const { client, child, exit } = await waitingProcess(t);
  child.kill("SIGTERM");
  assert.deepEqual(await exit, [0, null]);
  assert.deepEqual(
    (await endedTurns(client, "a")).map((turn) => turn.handedBack),
    [true],
  );
});

test("a worker can drain before it serves, and with no server", async () => {
  const worker = new Worker("idle", { address: server.address, data: server.data });
  await worker.onTurn(() => {}).drain();
  const serving = worker.serve();
  await worker.drain();
  await serving;

  await using gone = await new Server().start();
  const orphan = new Worker("idle", { address: gone.address, data: gone.data, drainSeconds: 3600 });
  await orphan.onTurn(() => {}).start();
  await gone.kill();
  await orphan.drain();
  assert.throws(() => new Worker("idle", { drainSeconds: NaN }), { reason: "INVALID_ARGUMENT" });
});
