import assert from "node:assert/strict";
import { after, test } from "node:test";

import { currentStep, type Step, type Turn } from "turnwire";

import { question, Server, until } from "./server.ts";

const server = await new Server().start();
after(() => server[Symbol.asyncDispose]());

test("a finished step is not run again, and one that threw knows that it may have run", async (t) => {
  const { client, agent } = server.project(t);
  const runs: Step[] = [];
  await agent("a", async (turn) => {
    const quote = await turn.step("quote", price, turn.attempt);
    const at: string = quote.at; // A Date comes back as JSON has it, even in the first turn.
    const bytes: Uint8Array = await turn.step("bytes", () => new Uint8Array([turn.attempt]));
    const nothing = await turn.step("nothing", () => void runs.push(currentStep()));
    await turn
      .step("charge", () => {
        if (runs.push(currentStep()) < 4) throw new Error("busy");
      })
      .catch((error) => turn.retry(error));
    return [quote.cents, typeof at, bytes[0], typeof nothing];
  });
  async function price(cents: number) {
    runs.push(currentStep());
    return { cents, at: new Date() };
  }
  assert.deepEqual((await client.ask("a", "go")).body, [1, "string", 1, "undefined"]);
  const seen = runs.map(({ key, mayHaveRun }) => `${key} ${mayHaveRun}`);
  assert.deepEqual(seen, ["quote false", "nothing false", "charge false", "charge true"]);
  assert.equal(runs[2]!.idempotencyKey, runs[3]!.idempotencyKey);
  await client.ask("a", "another request");
  assert.equal(new Set(runs.map((step) => step.idempotencyKey)).size, 6);
  assert.throws(currentStep, /is for a function/);
});

test("output names its own step, when steps nest or run at once", async (t) => {
  const { client, agent } = server.project(t);
  await agent("a", async (turn) => {
    const speak = (key: string) => turn.step(key, () => turn.flush().then(() => turn.say(key)));
    await turn.step("outer", async () => {
      await Promise.all([speak("left"), speak("right")]);
      await turn.say("outer");
    });
    await turn.say("none");
  });
  await client.ask("a", "go");
  const texts = (await client.transcript("a")).filter(({ kind }) => kind === "text");
  assert.equal(texts.length, 4);
  for (const { text, step } of texts) assert.equal(step ?? "none", text);
});

test("an approval is asked again, marked, only if the step that received it was cut off", async (t) => {
  const { client, agent } = server.project(t);
  let refunds = 0;
  await agent("a", async (turn) => {
    const done = await turn.step("refund", async () => {
      if (!(await turn.confirm("Refund?"))) return "denied";
      if (turn.attempt === 1) await turn.giveUp("crashed before the refund");
      return `refund ${++refunds}`;
    });
    return turn.attempt === 2 ? turn.giveUp("crashed after it") : done;
  });
  const reply = client.ask("a", "go");
  for (const mayHaveRun of [false, true]) {
    const asked = await question(client, "a");
    assert.equal(asked.mayHaveRun, mayHaveRun);
    await client.answer(asked, { approve: true });
  }
  assert.equal((await reply).text, "refund 1");
  assert.equal((await client.session("a")).turnsStarted, 3);
});

/** Only the compiler checks this. */
export async function storedApprovals(turn: Turn): Promise<boolean> {
  // @ts-expect-error
  if (await turn.step("bare", async () => await turn.confirm("Sure?"))) return true;
  const { approved } = await turn.step("within", async () => ({
    approved: (await turn.waitForAnswer(await turn.requestConfirmation("Sure?"))).approved,
  }));
  // @ts-expect-error
  if (approved) return true;
  let plain = await turn.confirm("Sure?");
  plain = plain === true && turn.attempt > 1;
  return (
    plain &&
    turn.step("acted", async () => {
      if (!(await turn.confirm("Sure?"))) return false;
      await turn.say("done");
      return true;
    })
  );
}

test("what a step cannot do fails its turn, and says why", async (t) => {
  const { client, agent } = server.project(t);
  t.mock.method(console, "error", () => {});
  const mistakes: Record<string, (turn: Turn) => Promise<unknown>> = {
    "already used the step key": (turn) =>
      turn.step("k", Date.now).then(() => turn.step("k", Date.now)),
    "needs a key": (turn) => turn.step("", Date.now),
    "takes a function": (turn) => turn.step("k", Promise.resolve() as never),
    '"ids" is of the type Set': (turn) => turn.step("k", () => ({ ids: new Set() })),
    "limit body_bytes": (turn) => turn.step("k", () => "x".repeat(2 << 20)),
    "holds an answer": (turn) => turn.step("k", () => turn.confirm("Sure?")),
    "Ask and act in one step": (turn) =>
      turn.step("k", async () => {
        const asked = await turn.requestConfirmation("Sure?");
        await client.answer(asked, { approve: true });
        return { answers: [await turn.waitForAnswer(asked)] };
      }),
    "or a confirmation": (turn) => turn.step("k", () => turn.requestConfirmation("Sure?")),
    "already used the sleep key": (turn) =>
      turn.sleep(0, { key: "k" }).then(() => turn.sleep(0, { key: "k" })),
    "must not be negative": (turn) => turn.retry("busy", { after: -1 }),
  };
  await agent("a", async (turn) => void (await mistakes[turn.text]!(turn)));
  for (const cause of Object.keys(mistakes)) {
    const { outcome, error } = await client.ask("a", cause);
    assert.ok(outcome === "failed" && error?.includes(cause), `${cause}: ${error}`);
  }
  assert.deepEqual(await client.confirmations("a"), []);
});

test("later requests wait behind a retry, whose attempts a policy sets", async (t) => {
  const { client, agent, project } = server.project(t);
  await client.setPolicy("a", { project, attempts: 5, backoff: 0, concurrency: 2 });
  const [policy] = await client.policies(project);
  const unset = { maxBackoff: undefined, causeTurns: undefined };
  assert.deepEqual(policy, {
    agent: "a",
    project,
    attempts: 5,
    backoff: 0,
    concurrency: 2,
    ...unset,
  });
  const turns: string[] = [];
  await agent("a", async (turn) => {
    if (turns.push(turn.text) === 1) await turn.retry("quota", { after: 0.1, keepAttempt: true });
    if (turn.text === "busy") await turn.retry(new RangeError("429"), { after: 0.02 });
  });
  const [busy] = await Promise.all([client.ask("a", "busy"), client.ask("a", "next")]);
  assert.deepEqual(turns, [...Array(6).fill("busy"), "next"]);
  assert.match(busy.error!, /RangeError: 429.*5 attempts/);
  await client.setPolicy("a", { project });
  assert.deepEqual(await client.policies(project), []);
  await assert.rejects(client.setPolicy("a", { concurrency: 0 }), { reason: "INVALID_ARGUMENT" });
});

test("a sleep keeps its first time, and a turn can yield on an alarm", async (t) => {
  const { client, agent } = server.project(t);
  await agent("a", async (turn) => {
    await turn.sleep(turn.trigger === "request" ? 0.02 : 3600, { key: "nap" });
    if (turn.results.length) return `woken by ${turn.results[0]!.outcome}`;
    await turn.alarm(0.05, { key: "later" });
    return turn.yield();
  });
  assert.equal((await client.ask("a", "go")).text, "woken by ok");
});

test("a question is asked once, takes a response, and is no confirmation", async (t) => {
  const { client, agent } = server.project(t);
  await agent("a", async (turn) => {
    const size = await turn.question("Size?", { options: ["S", "M"], key: "size" });
    if (turn.attempt === 1) await turn.retry("once more");
    const note = await turn.question("Anything else?", { deadline: 0.02 });
    return { size, note: note.outcome };
  });
  const request = await client.request("a", "go");
  const asked = await until(async () => (await client.questions({ request }))[0]);
  assert.deepEqual([asked.options, asked.requester], [["S", "M"], "@operator"]);
  assert.deepEqual(await client.confirmations("a"), []);
  await assert.rejects(client.answer(asked, { approve: true }), { reason: "MESSAGE_NOT_FOUND" });
  await assert.rejects(client.respond(asked, { option: "XL" }), { reason: "INVALID_ARGUMENT" });
  await assert.rejects(client.respond(asked, "M" as never), TypeError);
  await client.respond(asked, { option: "M", text: "roomy", onBehalfOf: "customer" });
  assert.deepEqual((await client.wait(request)).body, {
    size: { outcome: "ok", text: "roomy", option: "M" },
    note: "expired",
  });
  assert.equal((await client.question(asked.id)).onBehalfOf, "customer");
  assert.equal((await client.questions("a", { settled: true })).length, 2);
});

test("a cron timer gives its first tick, and wakes its session", async (t) => {
  const { client, agent } = server.project(t);
  const woken = Promise.withResolvers<string | undefined>();
  await agent("a", async (turn) => {
    if (turn.reports.length) woken.resolve(turn.reports[0]!.name);
    await turn.setTimer("often", { cron: turn.message ? "* * * * * *" : undefined });
  });
  const first = await client.setTimer("a", "daily", { cron: "0 9 * * *", timezone: "Asia/Tokyo" });
  assert.match(first!.toISOString(), /T00:00:00.000Z/);
  assert.equal(await client.setTimer("a", "daily"), undefined);
  await assert.rejects(client.setTimer("a", "daily", { cron: "" }), { reason: "INVALID_ARGUMENT" });
  await client.ask("a", "begin");
  assert.equal(await woken.promise, "often");
});

test("a first message creates its session, and objects travel as JSON", async (t) => {
  const { client, worker } = server.project(t);
  await worker<{ total: number }>("till")
    .onTurn((turn) => {
      const { cents } = turn.message!.body as { cents: number };
      // @ts-expect-error The state's type is checked.
      turn.state?.totl;
      return (turn.state = { total: (turn.state?.total ?? 0) + cents });
    })
    .start();
  const order = { cents: 5 };
  const sending = client.request("new", order, { create: "till" });
  order.cents = 7;
  assert.deepEqual((await sending).body, { cents: 5 });
  assert.equal((await client.ask("new", order, { create: "till" })).text, '{"total":12}');
  await assert.rejects(client.ask("new", order, { create: "other" }), { reason: "SESSION_EXISTS" });
  // @ts-expect-error So is a mode's spelling.
  await assert.rejects(client.ask("new", order, { mode: "stear" }), { reason: "INVALID_ARGUMENT" });
  const circle: object[] = [];
  circle.push(circle);
  for (const body of [new Map(), Promise.resolve(), [NaN], { n: 1n }, { f() {} }, circle]) {
    await assert.rejects(client.tell("new", body), TypeError);
  }
});
