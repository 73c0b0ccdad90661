/**
 * Durable steps: a function runs, and its result is stored with the turn's request.
 *
 * Nothing is replayed. A later turn runs its handler from the first line, and each step that has
 * finished gives its stored result in place of running. The running step follows the asynchronous
 * context, so that the output, confirmations and questions made inside it can name it.
 */

import { AsyncLocalStorage } from "node:async_hooks";

import type { Any } from "@bufbuild/protobuf/wkt";

import { decodeBody, encodeValue } from "../bodies.js";
import { invalid, TurnwireError } from "../errors.js";
import type * as pb from "../gen/index.js";
import type { Approved } from "../records/mail.js";
import { newId } from "../wire/wire.js";
import type { Run } from "./run.js";

/** A step that is running. */
export interface Step {
  readonly key: string;
  /** How many turns have begun it. */
  readonly attempt: number;
  /** Whether an earlier run was cut off or threw, and so may have had its effect. */
  readonly mayHaveRun: boolean;
  /** The same in all its runs, and in no other step's. Give it to a service that drops repeats. */
  readonly idempotencyKey: string;
}

/** A value as a step gives it back: text, bytes and an `Any` as they were, the rest through JSON. */
export type Stored<T> = T extends Uint8Array | Any ? T : ThroughJson<T>;

// An approval comes back as `void`, which no `if` accepts.
type ThroughJson<T> = T extends boolean
  ? keyof Approved extends keyof T
    ? void
    : T
  : T extends { toJSON(): infer Json }
    ? Json
    : T extends object
      ? { [Key in keyof T]: ThroughJson<T[Key]> }
      : T;

interface Running {
  readonly run: Run;
  readonly step: Step;
  readonly outer: Running | undefined;
  hasEnded: boolean;
  asked: number;
}

const running = new AsyncLocalStorage<Running>();
const answers = new WeakSet<object>();
const HOLDS_ANSWER =
  "it holds an answer or a confirmation. Ask and act in one step, and return what was done";

/** Work that a step started may outlive it, and then belongs to the step around it. */
function innermost(run?: Run): Running | undefined {
  let found = running.getStore();
  while (found && (found.hasEnded || (run && found.run !== run))) found = found.outer;
  return found;
}

/** The step that the caller is running in. Outside one, it throws. */
export function currentStep(): Step {
  const found = innermost();
  if (!found) throw new Error("currentStep() is for a function that turn.step() is running");
  return found.step;
}

export function stepKey(run: Run): string | undefined {
  return innermost(run)?.step.key;
}

/** Inside a step, what is asked always has a key, so that a step that runs again finds it. */
export function askingFields(run: Run, key: string | undefined) {
  const found = innermost(run);
  if (!found) return { key };
  return { key: key || `${found.step.idempotencyKey}.${found.asked++}`, step: found.step.key };
}

/** Marks what no step may return, since a stored approval would approve in every later turn. */
export function unstorable<T extends object>(answer: T): T {
  answers.add(answer);
  return answer;
}

export async function runStep(run: Run, key: string, work: () => unknown): Promise<unknown> {
  const { finished, result: stored, attempt, idempotencyKey } = await begin(run, key);
  if (finished) return decodeBody(stored);

  const step = { key, attempt, mayHaveRun: attempt > 1, idempotencyKey };
  const current = { run, step, outer: running.getStore(), hasEnded: false, asked: 0 };
  let value: unknown;
  try {
    value = running.run(current, work);
    if (value instanceof Promise && answers.has(value)) {
      value.catch(() => {}); // Its confirmation ends with the turn.
      throw cannotStore(key, HOLDS_ANSWER);
    }
    value = await value;
  } finally {
    current.hasEnded = true;
  }
  const result = encode(key, value);
  // The work is done, so it is stored even if the turn's signal has aborted at a drain's limit.
  await run.track(run.store("finishStep", { turnToken: run.token, key, result }));
  return decodeBody(result); // The first turn sees just what a later one would.
}

async function begin(run: Run, key: string): Promise<pb.BeginStepResponse> {
  run.requireSteps("steps");
  if (typeof key !== "string" || !key) throw invalid("key", "a step needs a key");
  if (run.stepKeys.has(key)) throw keyReused("step", key);
  run.stepKeys.add(key);
  const request = { turnToken: run.token, key, parent: stepKey(run), requestId: newId() };
  return run.track(run.wire.response.call("beginStep", request, { signal: run.signal }));
}

export function keyReused(what: string, key: string): TurnwireError {
  const used = `this turn has already used the ${what} key ${JSON.stringify(key)}`;
  const message = `${used}: in a loop, add the index to it`;
  return new TurnwireError("REQUEST_ID_REUSED", message, { field: "key" });
}

function encode(key: string, value: unknown): pb.Body | undefined {
  if (value === undefined) return undefined;
  try {
    return encodeValue(value, (part) => {
      if (answers.has(part)) throw new TypeError(HOLDS_ANSWER);
    });
  } catch (error) {
    throw cannotStore(key, (error as Error).message);
  }
}

function cannotStore(key: string, cause: string): TypeError {
  return new TypeError(`the result of step ${JSON.stringify(key)} cannot be stored: ${cause}`);
}
