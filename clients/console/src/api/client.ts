import type { DescService } from "@bufbuild/protobuf";
import { Code, createClient, type Interceptor } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { signal } from "@preact/signals";
import { hasCode } from "./errors.ts";
import * as pb from "./protos.ts";
import { load } from "./storage.ts";

/** Set once the server has refused this browser's token. */
export const tokenRefused = signal(false);

export function noteRefusal(error: unknown): void {
  if (hasCode(error, Code.Unauthenticated)) tokenRefused.value = true;
}

const authorize: Interceptor = (next) => async (request) => {
  const token = load("token");
  if (token) request.header.set("authorization", `Bearer ${token}`);
  try {
    return await next(request);
  } catch (error) {
    noteRefusal(error);
    throw error;
  }
};

let openCalls = 0;

const count: Interceptor = (next) => async (request) => {
  openCalls++;
  try {
    return await next(request);
  } finally {
    openCalls--;
  }
};

/** Waits, for a short while at most, until a new view has read what it shows first. */
export async function afterFirstReads(): Promise<void> {
  for (let checks = 0, quiet = 0; checks < 12 && quiet < 2; checks++) {
    await new Promise((resolve) => setTimeout(resolve, 80));
    quiet = openCalls ? 0 : quiet + 1;
  }
}

const transport = createConnectTransport({
  baseUrl: location.origin,
  // JSON cannot carry a body whose protobuf type the gateway does not know.
  useBinaryFormat: true,
  defaultTimeoutMs: 30_000,
  interceptors: [authorize, count],
});

const client = <T extends DescService>(service: T) => createClient(service, transport);

export const api = {
  confirmations: client(pb.ConfirmationService),
  events: client(pb.EventService),
  history: client(pb.HistoryService),
  mail: client(pb.MailService),
  operations: client(pb.OperationService),
  questions: client(pb.QuestionService),
  recovery: client(pb.RecoveryService),
  sessions: client(pb.SessionService),
  turns: client(pb.TurnService),
};

/** Call options for streams, and for commands that work through a backlog. */
export const NO_TIMEOUT = { timeoutMs: 0 };

export const PAGE_SIZE = 1000;

export interface Listing<T> {
  items: T[];
  /** What the server could not reach. */
  errors: string[];
  truncated: boolean;
}

/** Reads a listing page by page, until it ends or has `most` items. */
export async function listAll<Page extends { nextPageToken: string; errors?: string[] }, T>(
  read: (page: { pageSize: number; pageToken: string }) => Promise<Page>,
  itemsOf: (page: Page) => T[],
  most: number,
  firstPageSize = PAGE_SIZE,
): Promise<Listing<T>> {
  const items: T[] = [];
  const errors = new Set<string>();
  let pageToken = "";
  do {
    const pageSize = Math.min(pageToken ? PAGE_SIZE : firstPageSize, most);
    const page = await read({ pageSize, pageToken });
    items.push(...itemsOf(page));
    for (const error of page.errors ?? []) errors.add(error);
    pageToken = page.nextPageToken;
  } while (pageToken && items.length < most);
  return { items, errors: [...errors], truncated: pageToken !== "" };
}
