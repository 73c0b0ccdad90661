/** Holds and the recovery preview. Each call names one scope. */

import type { MessageInitShape } from "@bufbuild/protobuf";

import { list } from "../arguments.js";
import { invalid } from "../errors.js";
import * as pb from "../gen/index.js";
import { read } from "../records/read.js";
import type {
  ContinuationSettings,
  HoldRecord,
  HoldStatus,
  Recovery,
  Release,
  Scope,
} from "../records/recovery.js";
import { Policies } from "./policies.js";

const methods = pb.RecoveryService.method;

export interface ItemOptions {
  /** Only these items. By default, all that the scope holds. */
  items?: Iterable<string>;
  reason?: string;
}

export class Holds extends Policies {
  /** What a restart would start. A scope is a session, `{ project }` or `{ all: true }`. */
  async recovery(scope: Scope | string): Promise<Recovery> {
    const { recovery } = await this.unary(methods.previewRecovery, { scope: this.#scope(scope) });
    return read(pb.RecoverySchema, recovery);
  }

  /** Stops turns from starting, across restarts, until a release. */
  async hold(scope: Scope | string, { reason }: { reason?: string } = {}): Promise<HoldRecord> {
    const { hold } = await this.unary(methods.placeHold, { scope: this.#scope(scope), reason });
    return read(pb.HoldRecordSchema, hold);
  }

  /** Holds, what they hold, and deferred work. A pure read. */
  async holdStatus(scope: Scope | string): Promise<HoldStatus> {
    const response = await this.unary(methods.getHoldStatus, { scope: this.#scope(scope) });
    return read(pb.GetHoldStatusResponseSchema, response);
  }

  /** Lifts a scope's hold and releases its deferred work, or releases only `items`. */
  async release(scope: Scope | string, { items, reason }: ItemOptions = {}): Promise<Release> {
    const request = { scope: this.#scope(scope), itemIds: itemIds(items), reason };
    return read(pb.ReleaseResponseSchema, await this.unary(methods.release, request));
  }

  /** Drops what is held, or only `items`, and tells each requester. Holds stay. */
  async discard(scope: Scope | string, { items, reason }: ItemOptions = {}): Promise<HoldRecord> {
    const request = { scope: this.#scope(scope), itemIds: itemIds(items), reason };
    const { record } = await this.unary(methods.discard, request, { once: true });
    return read(pb.HoldRecordSchema, record);
  }

  /** Sets whether interrupted work resumes. `undefined` removes the setting. */
  async setContinuation(
    enabled: boolean | undefined,
    { project, agent }: { project?: string; agent?: string } = {},
  ): Promise<void> {
    await this.unary(methods.setContinuation, { setting: { project, agent, enabled } });
  }

  /** The settings that say whether interrupted work resumes. A pure read. */
  async continuation(project?: string): Promise<ContinuationSettings> {
    const response = await this.unary(methods.listContinuation, { project });
    return read(pb.ListContinuationResponseSchema, response);
  }

  #scope(scope: Scope | string): MessageInitShape<typeof pb.ScopeSchema> {
    const { session, project, all }: Scope =
      typeof scope === "string" ? { session: scope } : { ...scope };
    if ([session, project, all].filter(Boolean).length !== 1) {
      throw invalid("scope", "name exactly one of a session, a project and all");
    }
    if (session) return { scope: { case: "session", value: this.qualify(session) } };
    return { scope: project ? { case: "project", value: project } : { case: "all", value: true } };
  }
}

function itemIds(items: Iterable<string> | undefined): string[] {
  const ids = list("items", items);
  // On the wire no ids means every item, which a filter that matched nothing cannot intend.
  if (items && !ids.length)
    throw invalid("items", "items is empty: leave it out to mean every item");
  return ids;
}
