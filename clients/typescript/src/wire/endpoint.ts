/** Where the server is, and the credentials to call it with. */

import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

import { invalid } from "../errors.js";
import type { Seconds } from "../times.js";

/** Each but `retrySeconds` defaults to a variable, such as `TURNWIRE_TLS_CA` for `tlsCa`. */
export interface Options {
  /** `HOST:PORT`. Several, as a list or with commas between, are tried in turn. */
  address?: string | readonly string[];
  /** Without one, the operator's token is read from `data`, for loopback addresses only. */
  token?: string;
  /** Qualifies names that have no `project/`. */
  project?: string;
  /** The server's data folder. */
  data?: string;
  /** How long a call outlasts an outage: 30 for a client, no limit for a worker. */
  retrySeconds?: Seconds;
  /** Uses TLS with Node's roots. Any of the files below implies TLS. */
  tls?: boolean;
  tlsCa?: string;
  tlsCert?: string;
  tlsKey?: string;
}

/** Plain data, so that it can be handed to the lease thread. */
export interface Endpoint {
  addresses: string[];
  token: string | undefined;
  tokenFile: string;
  project: string;
  retrySeconds: Seconds;
  tls: { ca?: string; cert?: string; key?: string } | undefined;
}

const DEFAULT_ADDRESS = "127.0.0.1:7411";

export function resolveEndpoint(options: Options, retrySeconds: Seconds): Endpoint {
  if (typeof options !== "object") {
    throw new TypeError(`options are an object such as { address }, not a ${typeof options}`);
  }
  const { env } = process;
  const address = (options.address?.length && options.address) || env.TURNWIRE_ADDRESS;
  // An empty token counts as given: a variable left blank must not make an operator.
  const token = (options.token ?? env.TURNWIRE_TOKEN)?.trim();
  if (token && !/^[ -~]+$/.test(token)) {
    throw invalid("token", "a token is one line of printable ASCII");
  }
  if (Number.isNaN(options.retrySeconds)) {
    throw invalid("retrySeconds", "retrySeconds must be a number of seconds, not NaN");
  }
  return {
    addresses: String(address || DEFAULT_ADDRESS)
      .split(",")
      .map(checkAddress),
    token,
    tokenFile: resolve(options.data || env.TURNWIRE_DATA || defaultData(), "operator.token"),
    project: options.project || env.TURNWIRE_PROJECT || "",
    retrySeconds: options.retrySeconds ?? retrySeconds,
    tls: resolveTls(options),
  };
}

export function qualify({ project }: Endpoint, name = ""): string {
  return project && name && !name.includes("/") ? `${project}/${name}` : name;
}

export function isLoopback(address: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\]):\d+$/.test(address);
}

export function tokenFor(endpoint: Endpoint, address: string): string {
  if (endpoint.token !== undefined) return endpoint.token;
  try {
    return isLoopback(address) ? readFileSync(endpoint.tokenFile, "utf8").trim() : "";
  } catch {
    return ""; // The server may need none. If it does, its refusal carries `tokenAdvice`.
  }
}

export function tokenAdvice(endpoint: Endpoint, address: string): string {
  if (endpoint.token !== undefined) return "check the token that was given, or TURNWIRE_TOKEN";
  if (!isLoopback(address)) {
    return "set TURNWIRE_TOKEN: the operator's token file is used on loopback only";
  }
  return (
    `looked for a token in ${endpoint.tokenFile}; ` +
    "set TURNWIRE_DATA to the server's data folder, or set TURNWIRE_TOKEN"
  );
}

function checkAddress(given: string): string {
  const address = given.trim();
  const port = Number(/^(?:[\w.-]+|\[[\da-f:.]+\]):(\d+)$/i.exec(address)?.[1]);
  if (port > 0 && port < 65536) return address;
  throw invalid("address", `an address is HOST:PORT, not ${JSON.stringify(given)}`);
}

/** The folder that the server gets from Python's platformdirs. */
function defaultData(): string {
  if (process.platform === "win32") {
    return join(process.env.LOCALAPPDATA ?? homedir(), "turnwire", "turnwire");
  }
  const usual = process.platform === "darwin" ? "Library/Application Support" : ".local/share";
  return join(process.env.XDG_DATA_HOME || join(homedir(), usual), "turnwire");
}

function resolveTls(options: Options): Endpoint["tls"] {
  const { env } = process;
  const ca = readPem("tlsCa", options.tlsCa || env.TURNWIRE_TLS_CA);
  const cert = readPem("tlsCert", options.tlsCert || env.TURNWIRE_TLS_CERT);
  const key = readPem("tlsKey", options.tlsKey || env.TURNWIRE_TLS_KEY);
  if (!cert !== !key) throw invalid("tlsKey", "mutual TLS needs both tlsCert and tlsKey");
  return ca || cert || options.tls || env.TURNWIRE_TLS === "1" ? { ca, cert, key } : undefined;
}

function readPem(field: string, path: string | undefined): string | undefined {
  if (!path) return undefined;
  let pem;
  try {
    pem = readFileSync(path, "utf8");
  } catch (error) {
    throw invalid(field, `cannot read ${field}: ${(error as Error).message}`);
  }
  if (!pem.includes("-----BEGIN")) throw invalid(field, `${field} ${path} is not a PEM file`);
  return pem;
}
