/** Running a server: its settings, tokens, backups, links and cluster. */

import { mkdtemp, open, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";

import { list } from "../arguments.js";
import * as pb from "../gen/index.js";
import { read } from "../records/read.js";
import type {
  Cluster,
  IssuedToken,
  Link,
  Progress,
  ServerInfo,
  Subscription,
  Token,
} from "../records/server.js";
import { fromWord, type Origin, type Role, type Topic } from "../records/words.js";
import { type Seconds, toDuration } from "../times.js";
import { Holds } from "./holds.js";

const methods = pb.OperationService.method;

export interface TokenOptions {
  /** No role implies another. */
  roles?: Iterable<Role>;
  /** By default, every project. */
  projects?: Iterable<string>;
  origin?: Origin;
  link?: string;
  /** It reaches only its own requests, and the sessions that it created. */
  own?: boolean;
  /** How long it lasts. */
  expires?: Seconds;
}

export interface SubscriptionOptions {
  /** With none, the subscription is removed. */
  events: Iterable<Topic>;
  /** By default, every project. */
  projects?: Iterable<string>;
}

export class Operations extends Holds {
  /** The server's version, settings, projects and attached workers. */
  async serverInfo(): Promise<ServerInfo> {
    return read(pb.GetServerResponseSchema, await this.unary(methods.getServer, {}));
  }

  /** Has a plain mailbox sent `{ event, id, at }` for each such event, in the event's own commit. */
  async setSubscription(mailbox: string, options: SubscriptionOptions): Promise<void> {
    const subscription = {
      mailbox: this.qualify(mailbox),
      events: list("events", options.events).map((event) => fromWord("events", pb.Topic, event)),
      projects: list("projects", options.projects),
    };
    await this.unary(pb.EventService.method.setSubscription, { subscription });
  }

  /** Every subscription, those of webhooks too. A pure read. */
  async subscriptions(): Promise<Subscription[]> {
    const { subscriptions } = await this.unary(pb.EventService.method.listSubscriptions, {});
    return subscriptions.map((one) => read(pb.SubscriptionSchema, one));
  }

  async createToken(name: string, options: TokenOptions = {}): Promise<IssuedToken> {
    const token = {
      name,
      origin: fromWord("origin", pb.Origin, options.origin ?? "service"),
      projects: list("projects", options.projects),
      roles: list("roles", options.roles).map((role) => fromWord("role", pb.Role, role)),
      link: options.link,
      own: options.own,
    };
    const expires = toDuration("expires", options.expires);
    if (token.own || expires) await this.require("history", "own or expiring tokens");
    const response = await this.unary(methods.createToken, { token, expires }, { once: true });
    return read(pb.CreateTokenResponseSchema, response);
  }

  /** The tokens, without their secrets. */
  async tokens(): Promise<Token[]> {
    const { tokens } = await this.unary(methods.listTokens, {});
    return tokens.map((token) => read(pb.TokenSchema, token));
  }

  /** Revokes a token, and ends its open streams and waits. */
  async revokeToken(name: string): Promise<void> {
    await this.unary(methods.revokeToken, { name });
  }

  /** Writes a consistent copy of the database, whole or not at all. Gives its size. */
  async backup(path: string): Promise<number> {
    await this.serverInfo(); // Outlasts an outage, which the stream itself does not.
    const folder = await mkdtemp(join(dirname(path), ".turnwire-"));
    try {
      const partial = join(folder, "backup");
      const file = await open(partial, "w", 0o600);
      try {
        for await (const { chunk } of this.wire.connection.responses(methods.backup, {})) {
          await file.appendFile(chunk);
          // One sync of the whole file would hold up the commits of a server on the same disk.
          await file.sync();
        }
      } finally {
        await file.close();
      }
      await rename(partial, path);
      // Otherwise a power cut can lose the name.
      const parent = await open(dirname(path));
      await parent.sync().finally(() => parent.close());
      return (await stat(path)).size;
    } finally {
      await rm(folder, { recursive: true });
    }
  }

  /** Linked servers, and what waits for each. */
  async links(): Promise<Link[]> {
    const { links } = await this.unary(methods.listLinks, {});
    return links.map((link) => read(pb.LinkSchema, link));
  }

  /** The long commands under way in a project, or in all that the token covers. */
  async progress(project?: string): Promise<Progress[]> {
    const { progress } = await this.unary(methods.listProgress, { project });
    return progress.map((one) => read(pb.ProgressSchema, one));
  }

  /** The nodes, and the projects that each owns. */
  async cluster(): Promise<Cluster> {
    return read(pb.GetClusterResponseSchema, await this.unary(methods.getCluster, {}));
  }
}
