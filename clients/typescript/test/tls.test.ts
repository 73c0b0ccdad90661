import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import { Client, type Options, Worker } from "turnwire";

import { Server } from "./server.ts";

const folder = mkdtempSync(join(tmpdir(), "turnwire-tls-"));
after(() => rmSync(folder, { recursive: true }));

function selfSigned(name: string, host = "IP:127.0.0.1"): { cert: string; key: string } {
  const [cert, key] = [join(folder, `${name}.pem`), join(folder, `${name}.key`)];
  const flags = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name}`;
  const names = ["-addext", `subjectAltName=${host}`];
  execFileSync("openssl", [...flags.split(" "), ...names, "-out", cert, "-keyout", key], {
    stdio: "pipe",
  });
  return { cert, key };
}

const [ours, callers] = [selfSigned("server"), selfSigned("caller")];
const serving = ["--tls-cert", ours.cert, "--tls-key", ours.key];

async function echoes(options: Options): Promise<void> {
  await using client = new Client(options);
  await using _ = await new Worker("echo", options).onTurn((turn) => turn.text).start();
  await client.createSession("a", { agent: "echo" });
  assert.equal((await client.ask("a", "hello")).text, "hello");
}

async function isRefused(options: Options, message = /./): Promise<void> {
  await using client = new Client({ ...options, retrySeconds: 0 });
  await assert.rejects(client.serverInfo(), { reason: "UNAVAILABLE", message });
}

test("TLS works with the server's authority, and not with another", async () => {
  await using server = await new Server(...serving).start();
  const options = { address: server.address, data: server.data };
  await echoes({ ...options, tlsCa: ours.cert });
  await isRefused({ ...options, tlsCa: callers.cert }, /certificate/);
  await isRefused({ ...options, tls: true }, /certificate/);
  await isRefused(options);
});

test("a trusted certificate for another host is refused", async () => {
  const { cert, key } = selfSigned("other", "DNS:turnwire.invalid");
  await using server = await new Server("--tls-cert", cert, "--tls-key", key).start();
  await isRefused({ address: server.address, data: server.data, tlsCa: cert }, /altnames/);
});

test("mutual TLS needs the caller's certificate", async () => {
  await using server = await new Server(...serving, "--tls-client-ca", callers.cert).start();
  const options = { address: server.address, data: server.data, tlsCa: ours.cert };
  await echoes({ ...options, tlsCert: callers.cert, tlsKey: callers.key });
  await isRefused(options);
  assert.throws(() => new Client({ tlsCert: callers.cert }), /both/);
  assert.throws(() => new Client({ tlsCa: join(folder, "missing") }), /cannot read tlsCa/);
});
