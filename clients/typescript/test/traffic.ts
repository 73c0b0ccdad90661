/** The mailbox benchmark's client. It passes as many messages as it is told, and prints the rate. */

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";

import { Client } from "turnwire";

const [MAILBOXES, SENDERS, BODY] = [100, 2048, randomBytes(256)];
const count = Number(process.argv[2]);
const client = new Client();
const names = Array.from({ length: MAILBOXES }, (_, number) => `box-${number}`);
await Promise.all(names.map((name) => client.createSession(name)));
const [sent, received] = [new Set<string>(), new Set<string>()];
let next = 0;

async function send() {
  while (next < count) sent.add((await client.tell(names[next++ % MAILBOXES]!, BODY)).id);
}

async function receive() {
  const acks = [];
  for await (const batch of client.receiveBatches(names)) {
    for (const { id, body } of batch) if (BODY.equals(body as Uint8Array)) received.add(id);
    acks.push(batch.ack());
    if (received.size === count) break;
  }
  await Promise.all(acks);
}

const start = performance.now();
await Promise.all([receive(), ...Array.from({ length: SENDERS }, send)]);
const seconds = (performance.now() - start) / 1000;
assert.ok(sent.size === count && [...sent].every((id) => received.has(id)));
console.log(count / seconds);
await client.close();
