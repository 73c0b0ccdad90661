/** What every part of the client builds on. */

import type { DescMessage, MessageInitShape, MessageShape } from "@bufbuild/protobuf";

import { nextPageSize } from "../arguments.js";
import { tooOld } from "../errors.js";
import * as pb from "../gen/index.js";
import { Sender } from "../sender.js";
import { limited, type WaitOptions } from "../times.js";
import type { Method, UnaryOptions } from "../wire/connection.js";

/** An array that also says what could not be reached, and where to go on after a `limit`. */
export type Listing<T> = T[] & {
  readonly errors: string[];
  readonly complete: boolean;
  readonly nextPageToken: string | undefined;
};

export function listing<T>(items: T[], errors: string[] = [], nextPageToken?: string): Listing<T> {
  // Not enumerable, so that a listing still compares and prints as the array that it is.
  const extras = {
    errors: { value: errors },
    complete: { value: !errors.length },
    nextPageToken: { value: nextPageToken },
  };
  return Object.defineProperties(items, extras) as Listing<T>;
}

export class Base extends Sender {
  #features: string[] = [];

  /**
   * Calls any unary method of the generated stubs, with this client's connection and token. It is
   * not sent again once it may have reached the server.
   */
  async rpc<I extends DescMessage, O extends DescMessage>(
    method: Method<I, O> & { methodKind: "unary" },
    request: MessageInitShape<I>,
    options: WaitOptions = {},
  ): Promise<MessageShape<O>> {
    return limited(options.timeout, [options.signal], (signal) =>
      this.unary(method, request, { once: true, signal }),
    );
  }

  /** @internal */
  protected unary<I extends DescMessage, O extends DescMessage>(
    method: Method<I, O>,
    request: MessageInitShape<I>,
    options?: UnaryOptions,
  ): Promise<MessageShape<O>> {
    return this.wire.connection.unary(method, request, options);
  }

  /**
   * A server ignores the fields that it does not know, and would give a wrong result.
   * @internal
   */
  protected async require(feature: string, what: string): Promise<void> {
    if (this.#features.includes(feature)) return;
    this.#features = (await this.unary(pb.OperationService.method.getServer, {})).features;
    if (!this.#features.includes(feature)) throw tooOld(what);
  }

  /** @internal */
  protected get project(): string {
    return this.wire.connection.endpoint.project;
  }

  /** @internal */
  protected async list<I extends DescMessage, O extends DescMessage, T>(
    method: Method<I, O>,
    request: MessageInitShape<I>,
    itemsOf: (page: MessageShape<O>) => T[],
    limit?: number,
  ): Promise<Listing<T>> {
    const items: T[] = [];
    const errors = new Set<string>();
    let { pageToken } = request as { pageToken?: string };
    for (let pageSize; (pageSize = nextPageSize(items.length, limit));) {
      const page = await this.unary(method, { ...request, pageSize, pageToken });
      const { nextPageToken, errors: missed = [] } = page as {
        nextPageToken?: string;
        errors?: string[];
      };
      items.push(...itemsOf(page));
      for (const error of missed) errors.add(error);
      pageToken = nextPageToken || undefined;
      if (!pageToken) break;
    }
    return listing(items, [...errors], pageToken);
  }
}
