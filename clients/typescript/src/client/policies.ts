/** Stored settings for the turns of an agent. */

import { positive } from "../arguments.js";
import { invalid } from "../errors.js";
import * as pb from "../gen/index.js";
import { read } from "../records/read.js";
import { type Seconds, toDuration } from "../times.js";
import { Questions } from "./questions.js";

const methods = pb.PolicyService.method;

/** A value that is unset comes from the agent's policy for every project, or else the server. */
export interface PolicyOptions {
  /** By default, every project. */
  project?: string;
  /** How many turns may try one request. */
  attempts?: number;
  /** The pause before the second attempt. It doubles for each one after that. */
  backoff?: Seconds;
  maxBackoff?: Seconds;
  /** The most turns that run at once, over all workers. One that waits is not counted. */
  concurrency?: number;
  /** How many turns a cause may start, once this agent has taken part in it. */
  causeTurns?: number;
}

export interface Policy extends Readonly<PolicyOptions> {
  readonly agent: string;
}

export class Policies extends Questions {
  /** Replaces the agent's policy for one project, or for all. One that sets nothing is removed. */
  async setPolicy(agent: string, options: PolicyOptions = {}): Promise<void> {
    const { project } = options;
    if (project === "") {
      throw invalid("project", "project is empty: leave it out to mean every project");
    }
    const policy = {
      agent,
      project,
      attempts: positive("attempts", options.attempts),
      backoff: toDuration("backoff", options.backoff),
      maxBackoff: toDuration("maxBackoff", options.maxBackoff),
      concurrency: positive("concurrency", options.concurrency),
      causeTurns: positive("causeTurns", options.causeTurns),
    };
    await this.unary(methods.setPolicy, { policy });
  }

  /** Those for every project, and then those of `project`, or of each. A pure read. */
  async policies(project?: string): Promise<Policy[]> {
    const { policies } = await this.unary(methods.listPolicies, { project });
    return policies.map((policy) => read(pb.PolicySchema, policy));
  }
}
