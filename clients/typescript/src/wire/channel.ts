/** A gRPC channel to one address. */

import { isIP } from "node:net";
import { checkServerIdentity } from "node:tls";

import * as grpc from "@grpc/grpc-js";

import { type Endpoint, isLoopback } from "./endpoint.js";

const CONNECT_MS = 3000;

export function openChannel({ tls }: Endpoint, address: string): grpc.Client {
  const pem = (text?: string) => (text ? Buffer.from(text) : null);
  const host = address.replace(/:\d+$/, "").replace(/^\[|\]$/g, "");
  const credentials = tls
    ? grpc.credentials.createSsl(pem(tls.ca), pem(tls.key), pem(tls.cert), {
        checkServerIdentity: (_, cert) => checkServerIdentity(host, cert),
      })
    : grpc.credentials.createInsecure();
  // The scheme keeps a host named `unix` or `xds` from being read as one.
  return new grpc.Client(`dns:${address}`, credentials, {
    // gRPC would send an IP address as the TLS server name, which Node deprecates. The certificate
    // is still checked against the address, above.
    ...(tls && isIP(host) ? { "grpc.ssl_target_name_override": "turnwire.invalid" } : {}),
    "grpc.max_receive_message_length": 16 << 20,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.dns_min_time_between_resolutions_ms": 1000,
    "grpc.keepalive_time_ms": 5000,
    "grpc.keepalive_timeout_ms": 5000,
    // A new client must not inherit the backoff of an older one.
    "grpc.use_local_subchannel_pool": 1,
    "grpc.enable_retries": 0,
    "grpc.enable_http_proxy": Number(!isLoopback(address)),
    "grpc.service_config_disable_resolution": 1,
  });
}

/** Waits until the channel has connected or failed to. gRPC sets no limit on that itself. */
export async function connect(client: grpc.Client): Promise<"ready" | "failed" | "silent"> {
  const { READY, IDLE, CONNECTING } = grpc.connectivityState;
  const channel = client.getChannel();
  const deadline = Date.now() + CONNECT_MS;
  for (;;) {
    const state = channel.getConnectivityState(true);
    if (state === READY) return "ready";
    if (state !== IDLE && state !== CONNECTING) return "failed";
    if (channel.getConnectivityState(false) !== state) continue;
    const expired = await new Promise((resolve) => {
      channel.watchConnectivityState(state, deadline, resolve);
    });
    if (expired) return "silent";
  }
}
