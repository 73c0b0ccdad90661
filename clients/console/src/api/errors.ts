import { Code, ConnectError } from "@connectrpc/connect";

export const hasCode = (error: unknown, code: Code) => ConnectError.from(error).code === code;

/** The server's reason for a refusal, such as `ALREADY_SETTLED`. */
export const reasonOf = (error: unknown) =>
  ConnectError.from(error).metadata.get("turnwire-reason") ?? "";

/** The gateway or the server did not answer, so the call may be repeated. */
export function isOutage(error: unknown): boolean {
  const { code, cause } = ConnectError.from(error);
  // `fetch` reports a broken connection as a TypeError.
  return code === Code.Unavailable || code === Code.DeadlineExceeded || cause instanceof TypeError;
}

export function describe(error: unknown): string {
  if (isOutage(error) && reasonOf(error) !== "STORAGE_FAILED") return "Turnwire is not answering.";
  return ConnectError.from(error).rawMessage;
}
