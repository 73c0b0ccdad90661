/** A worker whose turns wait for a response, for the tests that send it signals. */

import { Worker } from "turnwire";

await new Worker("waiter", { drainSeconds: 3600 })
  .onTurn(async (turn) => (await turn.question("Go on?", { key: "go" })).text)
  .run();
