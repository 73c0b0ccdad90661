/**
 * Gathers a turn's output into few calls.
 *
 * Each piece takes the turn's next number, and is kept until a call that carried it has succeeded.
 * The server skips the numbers that it has, so a piece may travel more than once: in a `Record`, of
 * which one is open at a time, and again inside a confirmation or the turn's end. That is why
 * neither of those has to wait for the open `Record`.
 */

import { create } from "@bufbuild/protobuf";

import { isRetryable, refusedAs, TurnwireError } from "../errors.js";
import * as pb from "../gen/index.js";
import { CALL_BYTES } from "../wire/calls.js";
import { encode } from "../wire/encoding.js";
import { fit } from "./pieces.js";

const GATHER_MS = 97;
const RETRY_MS = 200;
// One call carries no more than this, or else one piece. Past either bound, writers wait.
const WINDOW_PIECES = 1000;
const WINDOW_BYTES = 512 << 10;
// What a call needs beside its content, and a piece beside its own bytes, for tags and lengths.
const CALL_OVERHEAD = 4096;
const PIECE_OVERHEAD = 8;

export class Gatherer {
  readonly #record: (output: pb.Pieces) => Promise<unknown>;
  readonly #pieceBytes: number;
  readonly #pieces: { piece: pb.Piece; size: number }[] = [];
  /** The number of the oldest unacknowledged piece. */
  #first: bigint;
  #bytes = 0;
  #timer: NodeJS.Timeout | undefined;
  #sending = false;
  /** Resolves at each change, with the failure if that is what it was. */
  #changed = Promise.withResolvers<unknown>();
  #refusal: unknown;

  constructor(grant: pb.Grant, record: (output: pb.Pieces) => Promise<unknown>) {
    this.#record = record;
    this.#pieceBytes = Math.min(Number(grant.pieceBytes), CALL_BYTES - CALL_OVERHEAD);
    this.#first = grant.nextPiece;
  }

  /** Takes a piece before its first `await`, so pieces keep the order of their calls. */
  async add(piece: pb.Piece): Promise<void> {
    if (this.#refusal) throw this.#refusal;
    fit(piece, this.#pieceBytes);
    const size = encode(pb.PieceSchema, piece).length + PIECE_OVERHEAD;
    if (size > CALL_BYTES - CALL_OVERHEAD / 2) {
      throw new TurnwireError(
        "LIMIT_EXCEEDED",
        `this piece takes ${size} bytes, and frame_bytes is ${CALL_BYTES}`,
        { limit: "frame_bytes", value: String(CALL_BYTES) },
      );
    }
    this.#pieces.push({ piece, size });
    this.#bytes += size;
    if (!this.#fits(WINDOW_BYTES)) return this.#until(() => this.#fits(WINDOW_BYTES));
    // Every turn of the process sends on the same tick, so that their calls share a frame.
    this.#sendIn(GATHER_MS - (performance.now() % GATHER_MS));
    // A handler that only writes must still let the timer fire.
    await new Promise(setImmediate);
  }

  /** Resolves once every piece so far is on disk. */
  flush(): Promise<void> {
    const end = this.#first + BigInt(this.#pieces.length);
    return this.#until(() => this.#first >= end);
  }

  /**
   * The unacknowledged pieces, for a call that has `beside` bytes of its own. It waits only while
   * they are more than that call can hold.
   */
  async carry(beside: number): Promise<pb.Pieces | undefined> {
    const room = Math.min(WINDOW_BYTES, Math.max(0, CALL_BYTES - CALL_OVERHEAD - beside));
    await this.#until(() => this.#fits(room) || this.#refusal !== undefined);
    return (this.#pieces[0]?.size ?? Infinity) <= room ? this.#oldest(room) : undefined;
  }

  acknowledge({ first, items }: pb.Pieces): void {
    const count = Math.max(0, Number(first - this.#first) + items.length);
    for (const { size } of this.#pieces.splice(0, count)) this.#bytes -= size;
    this.#first += BigInt(count);
    this.#announce();
  }

  /** Stops sending and refuses more. What is left can still ride on the turn's end. */
  close(refusal: unknown): void {
    this.#refusal ??= refusal;
    this.#stopTimer();
    this.#announce();
  }

  #fits(room: number): boolean {
    return this.#bytes <= room && this.#pieces.length <= WINDOW_PIECES;
  }

  #oldest(room: number): pb.Pieces {
    const items: pb.Piece[] = [];
    for (const { piece, size } of this.#pieces.slice(0, WINDOW_PIECES)) {
      if ((room -= size) < 0 && items.length) break;
      items.push(piece);
    }
    return create(pb.PiecesSchema, { first: this.#first, items });
  }

  async #until(condition: () => boolean): Promise<void> {
    for (let outage: unknown; !condition(); outage = await this.#changed.promise) {
      if (this.#refusal ?? outage) throw this.#refusal ?? outage;
      void this.#send();
    }
  }

  #announce(outage?: unknown): void {
    this.#changed.resolve(outage);
    this.#changed = Promise.withResolvers();
  }

  #sendIn(ms: number): void {
    if (!this.#refusal) this.#timer ??= setTimeout(() => void this.#send(), ms);
  }

  #stopTimer(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  async #send(): Promise<void> {
    this.#stopTimer();
    if (this.#sending || this.#refusal || !this.#pieces.length) return;
    const output = this.#oldest(WINDOW_BYTES);
    this.#sending = true;
    try {
      await this.#record(output);
    } catch (error) {
      return this.#failed(error);
    } finally {
      this.#sending = false;
    }
    this.acknowledge(output);
    if (!this.#timer) void this.#send(); // A tick has passed while this call was open.
  }

  #failed(error: unknown): void {
    if (isRetryable(error) || refusedAs(error, "LIMIT_EXCEEDED")) {
      // The pieces stay. Only a writer that is waiting for room hears of an outage.
      if (isRetryable(error)) this.#announce(error);
      return this.#sendIn(RETRY_MS);
    }
    if (!refusedAs(error, "STALE_TURN", "CLOSED")) {
      console.warn(`turnwire: a turn's output was refused: ${error}`);
    }
    this.close(error);
  }
}
