// A client, a receiver, a worker and a watcher that are written against 0.1.0.
import { Client, Worker } from "turnwire";

const worker = new Worker("old");
worker.onTurn(async (turn) => {
  if (!(await turn.confirm("Ship?", { key: "ship" }))) return "not shipped";
  await turn.tell("box", "shipping");
  return `shipped ${turn.text}`;
});
void worker.run();

const client = new Client();
await client.createSession("box");
await client.createSession("bot", { agent: "old" });
const request = await client.request("bot", "v2");
for await (const event of client.watch("bot")) {
  const question = event.confirmation ?? event.snapshot?.confirmations[0];
  if (!question) continue;
  await client.answer(question.id, { approve: true });
  break;
}
console.log((await client.wait(request)).text);
for await (const message of client.receive("box")) {
  await message.ack();
  console.log(message.text);
  break;
}
await client.close();
process.kill(process.pid, "SIGTERM"); // It ends worker.run().
