/** Subscriptions, trails and the caller's own token, against a real server. */

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { next, Server } from "./server.ts";

const server = await new Server().start();
after(() => server[Symbol.asyncDispose]());

test("a subscribed mailbox is told of a request that settles, whose trail is kept", async (t) => {
  const { client, agent } = server.project(t);
  await agent("a", () => "done");
  const { name: mailbox } = await client.createSession("audit");
  await client.setSubscription("audit", { events: ["settled"] });
  assert.deepEqual(await client.subscriptions(), [{ mailbox, events: ["settled"], projects: [] }]);

  const reply = await client.ask("a", "go");
  await using feed = client.receive("audit");
  const { event, id } = (await next(feed)).body as { event: string; id: string };
  assert.deepEqual([event, id], ["settled", reply.inReplyTo]);
  const states = (await client.trail(id)).map((stage) => stage.state);
  assert.deepEqual(states, ["queued", "delivered", "consumed"]);

  await client.setSubscription("audit", { events: [] });
  assert.deepEqual(await client.subscriptions(), []);
  assert.equal((await client.serverInfo()).token?.name, "operator");
});
