import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { after, test } from "node:test";
import { inspect } from "node:util";

import { Client, type Job, type Turn, type TurnwireError, Worker } from "turnwire";

import { question, Server, until } from "./server.ts";

const LEASE_SECONDS = 2;
const server = await new Server("--lease-seconds", `${LEASE_SECONDS}`).start();
after(() => server[Symbol.asyncDispose]());

test("what a handler returns is the reply, and its state is saved", async (t) => {
  const { client, agent } = server.project(t);
  await agent<{ seen: string[] }>("a", (turn) => {
    (turn.state ??= { seen: [] }).seen.push(turn.text);
    return `${turn.trigger} ${turn.attempt}: ${turn.state.seen}`;
  });
  assert.equal((await client.ask("a", "x")).text, "request 1: x");
  assert.equal((await client.ask("a", "y")).text, "request 1: x,y");
});

test("an error, or what cannot be committed, fails the request and is not retried", async (t) => {
  const { client, agent } = server.project(t);
  t.mock.method(console, "error", () => {});
  await agent("a", (turn) => {
    if (turn.text === "throws") throw new RangeError("too far");
    if (turn.text === "state") turn.state = { ids: new Set([1]) };
    return { large: "x".repeat(2 << 20), number: 7 as never }[turn.text];
  });
  const causes = {
    throws: /RangeError: too far/,
    state: /"ids"/,
    large: /body_bytes/,
    number: /a body is/,
  };
  for (const [text, cause] of Object.entries(causes)) {
    const reply = await client.ask("a", text);
    assert.equal(reply.outcome, "failed");
    assert.match(reply.error!, cause);
  }
  assert.equal((await client.session("a")).turnsStarted, 4);
});

test("confirm is true only for an approval", async (t) => {
  const { client, agent } = server.project(t);
  await agent("a", async (turn) => {
    const deadline = turn.text === "silence" ? 0.05 : undefined;
    return (await turn.confirm("Ship?", { action: "make ship", deadline })) ? "shipped" : "kept";
  });
  for (const [approve, expected] of [
    [true, "shipped"],
    [false, "kept"],
  ] as const) {
    const request = await client.request("a", "go");
    const asked = await question(client, "a");
    assert.equal(asked.action, "make ship");
    await client.answer(asked.id, { approve });
    assert.equal((await client.wait(request)).text, expected);
  }
  assert.equal((await client.ask("a", "silence")).text, "kept");
});

test("a cancel aborts the signal and the turn's waits", async (t) => {
  const { client, agent } = server.project(t);
  const seen = Promise.withResolvers<[Turn, unknown]>();
  await agent("a", async (turn) => {
    seen.resolve([turn, await turn.confirm("Ship?").catch((error) => error)]);
    void turn.say("too late");
    return "ignored";
  });
  const request = await client.request("a", "go");
  await question(client, "a");
  await client.cancel("a", { reason: "changed my mind" });
  const [turn, error] = await seen.promise;
  assert.deepEqual([turn.signal.aborted, turn.cancelled], [true, true]);
  assert.equal((error as TurnwireError).reason, "STALE_TURN");
  assert.equal((await client.wait(request)).outcome, "cancelled");
  await until(async () => (await client.turn(turn.id)).state === "cancelled");
});

test("a handler that blocks the event loop keeps its turn, and one granted meanwhile", async (t) => {
  const { client, agent, project } = server.project(t);
  await client.createSession("b", { agent: "a" });
  await agent("a", (turn) => {
    if (turn.text !== "block") return "served";
    const env = { ...process.env, TURNWIRE_ADDRESS: server.address, TURNWIRE_DATA: server.data };
    const script = `import { Client } from "turnwire";
      await using client = new Client();
      console.log((await client.request("${project}/b", "meanwhile")).id);`;
    const id = execFileSync(process.execPath, ["--input-type=module", "-e", script], { env });
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3 * LEASE_SECONDS * 1000);
    return id.toString().trim();
  });
  const reply = await client.ask("a", "block");
  assert.equal((await client.wait(reply.text)).text, "served");
  assert.deepEqual(
    (await client.sessions(project)).map((each) => each.turnsStarted),
    [1, 1],
  );
});

test("a turn delegates, yields and is woken with the results", async (t) => {
  const { client, agent, worker } = server.project(t);
  await worker("child")
    .onTurn((turn) => turn.text.toUpperCase())
    .start();
  await agent("a", async (turn) => {
    if (turn.trigger === "result")
      return turn.results
        .map(({ text }) => text)
        .sort()
        .join();
    await turn.wakeWhen(await Promise.all(["x", "y"].map((text) => turn.delegate("child", text))));
    await turn.yield();
    return "unreachable";
  });
  assert.equal((await client.ask("a", "go")).text, "X,Y");
});

test("a waiting turn frees its slot, and results too large for a frame are whole", async (t) => {
  const { client, agent } = server.project(t);
  const handler = async (turn: Turn) => {
    if (turn.text === "child") return "x".repeat(1 << 20);
    const children = await Promise.all([1, 2, 3, 4, 5].map(() => turn.delegate("a", "child")));
    return `${(await turn.waitFor(children)).reduce((sum, { text }) => sum + text.length, 0)}`;
  };
  await agent("a", handler, { capacity: 1 });
  assert.equal((await client.ask("a", "parent")).text, `${5 << 20}`);
});

test("complete ends the turn even if its handler catches the unwinding", async (t) => {
  const { client, agent } = server.project(t);
  const late = Promise.withResolvers<unknown>();
  await client.createSession("log");
  await agent("a", async (turn) => {
    void turn.tell("log", "not awaited");
    await turn.complete("first").catch(() => {});
    late.resolve(await turn.tell("log", "late").catch((error) => error));
    return "second";
  });
  assert.equal((await client.ask("a", "go")).text, "first");
  assert.equal(((await late.promise) as TurnwireError).reason, "STALE_TURN");
  assert.deepEqual(
    (await client.peek("log")).map(({ text }) => text),
    ["not awaited"],
  );
});

test("a retry repeats no keyed send", async (t) => {
  const { client, agent } = server.project(t);
  await client.createSession("log");
  await agent("a", async (turn) => {
    await turn.tell("log", "news", { key: "news" });
    return turn.attempt === 1 ? turn.giveUp("try again") : `attempt ${turn.attempt}`;
  });
  assert.equal((await client.ask("a", "go")).text, "attempt 2");
  assert.equal((await client.peek("log")).length, 1);
});

test("a wait that would deadlock is refused", async (t) => {
  const { client, agent } = server.project(t);
  await agent("a", (turn) =>
    turn.ask("a", "me").then(
      () => "",
      (error) => error.reason,
    ),
  );
  assert.equal((await client.ask("a", "go")).text, "WAIT_CYCLE");
});

test("steering, parked mail and output reach their places", async (t) => {
  const { client, agent } = server.project(t);
  await agent("a", async (turn) => {
    for (const word of ["one", "two"]) void turn.say(word);
    await turn.waitForSteering();
    const { steering, notice } = await turn.boundary();
    return [steering[0]?.text, notice?.count, (await turn.inbox())[0]?.text].join();
  });
  const output: string[] = [];
  await client.tail("a", (event) => event.output && output.push(event.output.text));
  const request = await client.request("a", "go");
  await until(async () => output.length === 2);
  await client.tell("a", "fyi");
  await client.request("a", "left", { mode: "steer" });
  assert.equal((await client.wait(request)).text, "left,1,fyi");
  assert.deepEqual(output, ["one", "two"]);
});

test("the handler runs only once the agent is admitted with its profile", async (t) => {
  const { client, worker } = server.project(t);
  t.mock.method(console, "error", () => {});
  const ran: string[] = [];
  await client.createSession("right", { agent: "a", model: "large" });
  await client.createSession("wrong", { agent: "a", model: "small" });
  await worker("a")
    .onStart((starting) => starting.admit("large", []))
    .onTurn((turn) => void ran.push(turn.text))
    .start();
  assert.equal((await client.ask("right", "yes")).outcome, "ok");
  assert.match((await client.ask("wrong", "no")).error!, /small/);
  assert.deepEqual(ran, ["yes"]);
});

test("a start that catches its refusal is still not admitted", async (t) => {
  const { client, worker } = server.project(t);
  await client.createSession("a", { agent: "a", model: "large" });
  await worker("a")
    .onStart((starting) => starting.admit("small", []).catch(() => {}))
    .onTurn(() => "ran")
    .start();
  const reply = await client.ask("a", "go");
  assert.equal(reply.outcome, "failed");
  assert.match(reply.error!, /small/);
});

test("state given at admission survives a lost turn", async (t) => {
  const { client, worker } = server.project(t);
  await client.createSession("a", { agent: "a" });
  await worker<string>("a")
    .onStart((starting) => starting.admit(undefined, [], { state: starting.state ?? starting.id }))
    .onTurn((turn) => (turn.attempt === 1 ? turn.giveUp("again") : turn.state))
    .start();
  assert.equal((await client.turn((await client.ask("a", "go")).text)).attempt, 1);
});

test("complete can yield while something is outstanding", async (t) => {
  const { client, agent, worker } = server.project(t);
  await worker("child")
    .onTurn(() => "done")
    .start();
  await agent("a", async (turn) => {
    if (turn.trigger === "request") await turn.delegate("child", "x");
    return turn.complete(turn.trigger, { yieldIfOutstanding: true });
  });
  assert.equal((await client.ask("a", "go")).text, "result");
});

test("a job outlives its turn and several leases, and wakes the session", async (t) => {
  const { client, agent } = server.project(t);
  const [started, woken] = [Promise.withResolvers<Job>(), Promise.withResolvers<string>()];
  await agent("a", async (turn) => {
    if (turn.trigger === "result") woken.resolve(turn.results[0]!.text);
    else started.resolve(await turn.job("build"));
  });
  await client.ask("a", "go");
  const job = await started.promise;
  await assert.rejects(client.wait(job, { timeout: 2 * LEASE_SECONDS }), { name: "TimeoutError" });
  await job.reply("built");
  assert.equal(await woken.promise, "built");
});

test("an agent asks for a turn of its own, and sets a timer", async (t) => {
  const { agent } = server.project(t);
  const woken = Promise.withResolvers<Turn>();
  const worker = await agent("a", async (turn) => {
    if (turn.trigger === "self") await turn.setTimer("later", { delay: 0.1, text: turn.note });
    else woken.resolve(turn);
  });
  assert.equal((await worker.requestTurn("a", { note: "tidy up" })).deferred, false);
  const turn = await woken.promise;
  assert.partialDeepStrictEqual(turn.reports, [{ kind: "timer", name: "later", text: "tidy up" }]);
  assert.doesNotMatch(inspect(turn, { depth: null }), /token/i);
});

for (const [manner, linger] of Object.entries({
  heeds: (turn: Turn) => once(turn.signal, "abort"),
  ignores: () => new Promise(() => {}),
})) {
  test(`a stop gives back a turn that ${manner} its signal, with no attempt spent`, async (t) => {
    const { client, agent } = server.project(t);
    const started = Promise.withResolvers<string>();
    const first = await agent("a", async (turn) => {
      started.resolve(turn.id);
      await linger(turn);
      return "cut short";
    });
    const request = await client.request("a", "go");
    const id = await started.promise;
    await first.stop();
    assert.partialDeepStrictEqual(await client.turn(id), { state: "lost" });
    await first.onTurn((turn) => `${turn.trigger} ${turn.attempt}`).start();
    assert.equal((await client.wait(request)).text, "continuation 1");
  });
}

test("a client with a turn's token completes that turn", async (t) => {
  const { client, agent, options } = server.project(t);
  await agent("a", async (turn) => {
    await using own = new Client({ ...options, token: turn.token });
    await own.complete("from elsewhere");
    return "too late";
  });
  assert.equal((await client.ask("a", "go")).text, "from elsewhere");
});

test("a worker that is refused says why", async (t) => {
  const { options } = server.project(t);
  const worker = new Worker("a", { ...options, token: "wrong" });
  await assert.rejects(worker.serve(), /no handler/);
  await assert.rejects(worker.onTurn(() => {}).start(), { reason: "UNAUTHENTICATED" });
});

test("a turn passes on its trace's state, but not into another trace", async (t) => {
  const { client, agent } = server.project(t);
  const [traceParent, other] = ["1", "2"].map((n) => `00-${n.repeat(32)}-${n.repeat(16)}-01`);
  await client.createSession("box");
  await agent("a", async (turn) => {
    const sent = [
      await turn.tell("box", "x"),
      await turn.delegate("absent", "x"),
      await turn.tell("box", "x", { traceParent: other }),
    ];
    return sent.map((message) => message.traceState ?? "none").join();
  });
  const reply = await client.ask("a", "x", { traceParent, traceState: "vendor=1" });
  assert.deepEqual([reply.text, reply.traceState], ["vendor=1,vendor=1,none", "vendor=1"]);
});
