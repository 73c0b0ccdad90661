// Asks an approver about each request, and then hands it to the next agent, if any.
//
//     node examples/signoff.ts AGENT [NEXT_AGENT]
import { Worker } from "turnwire";

const [agent = "signoff", next] = process.argv.slice(2);
const worker = new Worker(agent);

// Every call has a key, so a retried turn asks nobody twice.
worker.onTurn(async (turn) => {
  if (!(await turn.confirm(`Sign off ${turn.text} in TypeScript?`, { key: "signoff" }))) {
    return "TypeScript declined";
  }
  if (!next) return "TypeScript signed";
  const result = await turn.wait(await turn.delegate(next, turn.text, { key: "next" }));
  if (result.outcome !== "ok") throw new Error(`${next} did not sign: ${result.error}`);
  return `TypeScript signed, ${result.text}`;
});

await worker.run();
