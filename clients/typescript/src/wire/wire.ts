/** Everything that one client or worker has open to a server. */

import { v7 } from "uuid";

import { atMost } from "../times.js";
import { Connection } from "./connection.js";
import type { Endpoint } from "./endpoint.js";
import { Exchange } from "./exchange.js";
import { Tells } from "./tells.js";

/** Unique, and ordered by time, which keeps the server's index of them cheap. */
export const newId = (): string => v7();

const WORK_WINDOW = 2048;
export const CLOSE_SECONDS = 5;

export class Wire {
  readonly connection: Connection;
  /** For `send`, `ask` and `delegate`, which the server may push back on. */
  readonly work: Exchange;
  readonly response: Exchange;
  /** For transcripts, whose pages must not stand in front of responses. */
  readonly reading: Exchange;
  readonly tells: Tells;

  constructor(endpoint: Endpoint) {
    this.connection = new Connection(endpoint);
    this.work = new Exchange(this.connection, WORK_WINDOW);
    this.response = new Exchange(this.connection, Infinity);
    this.reading = new Exchange(this.connection, Infinity);
    this.tells = new Tells(this.work, newId);
  }

  async close(): Promise<void> {
    await atMost(CLOSE_SECONDS, Promise.all([this.work.drain(), this.response.drain()]));
    this.work.close();
    this.response.close();
    this.reading.close();
    this.connection.close();
  }
}
