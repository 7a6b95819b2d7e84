// Puts TLS servers and proxies, all on loopback, between a command and a git host.
// Usage: node network.js URL_OF_PROJECT native|npm COMMAND... in an empty directory. The project has `a.txt`.

import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";
import { resolve } from "node:path";
import { pipeline } from "node:stream";
import { after, test } from "node:test";
import { createServer as createTlsServer } from "node:tls";

import socks from "@pondwader/socks5-server";
import { createProxy } from "proxy";

const [project, product, program, ...words] = process.argv.slice(2);
const { port: hostPort, pathname } = new URL(project);

/** It is 127.0.0.1, but not in a spelling that is kept from proxies. */
const OUTSIDE = "127.1";

const servers = [];
after(() => servers.forEach((server) => server.close()));

async function portOf(server) {
  servers.push(server.listen(0, "127.0.0.1"));
  await once(server, "listening");
  return server.address().port;
}

/** Makes a certificate, which signs itself unless it has an `issuer`, and serves the git host with it. */
function serveTls(name, extensions, { issuer, days = 1 } = {}) {
  const openssl = (line) => execFileSync("openssl", line.split(" "), { stdio: "pipe" });
  writeFileSync("extensions", extensions);
  openssl(`req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /O=${name}/CN=localhost -keyout ${name}.key -out request`);
  const signer = issuer ? `-CA ${issuer}.pem -CAkey ${issuer}.key -CAcreateserial` : `-signkey ${name}.key`;
  openssl(`x509 -req -in request ${signer} -days ${days} -extfile extensions -out ${name}.pem`);
  const identity = { key: readFileSync(`${name}.key`), cert: readFileSync(`${name}.pem`) };
  return portOf(createTlsServer(identity, (socket) => pipeline(socket, connect(hostPort, "127.0.0.1"), socket, () => {})));
}

const [AUTHORITY, NAMES] = ["basicConstraints=CA:TRUE\n", "subjectAltName=IP:127.0.0.1,DNS:localhost\n"];
const expired = await serveTls("expired", AUTHORITY + NAMES, { days: 0 });
const expiredAt = Date.now() + 1000;
const selfSigned = await serveTls("self", AUTHORITY + NAMES);
const issued = await serveTls("issued", NAMES, { issuer: "self" });
const nameless = await serveTls("nameless", AUTHORITY);
const misnamed = await serveTls("misnamed", `${AUTHORITY}subjectAltName=DNS:other.test\n`);

let tunnels = 0;
const socksServer = socks.createServer({ auth: { username: "user", password: "secret" } });
const socksPort = await portOf(createTcpServer((socket) => (tunnels++, socksServer._handleConnection(socket))));
const httpPort = await portOf(createProxy(createHttpServer().on("connection", () => tunnels++)));

/** The file's content, or else the error's message. */
async function read(host, port, variables) {
  const url = `https://${host}:${port}${pathname}`;
  const env = { HOME: process.cwd(), GIT_CONFIG_NOSYSTEM: "1", GIT_TOKEN: "", ...variables };
  const text = await new Promise((done) => {
    const child = execFile(program, [...words, "call", "read_repository_files", `--git=${url}`], { env }, (_, out, errors) => done(out || errors));
    child.stdin.end(JSON.stringify({ project_path: url, files: ["a.txt"] }));
  });
  const answer = JSON.parse(text);
  const entry = answer.repository_files?.[0] ?? answer;
  return entry.content ?? entry.error.message;
}

const trusting = (name) => ({ GIT_SSL_CAINFO: resolve(`${name}.pem`) });

test("a certificate that GIT_SSL_CAINFO names is trusted, as an authority and as a server's own", async () => {
  assert.equal(await read("127.0.0.1", issued, trusting("self")), "alpha\n");
  assert.equal(await read("127.0.0.1", selfSigned, trusting("self")), "alpha\n");
  assert.equal(await read("localhost", nameless, trusting("nameless")), "alpha\n");
});

test("a proxy is used, except for loopback and NO_PROXY", async () => {
  const socksUrl = `socks5h://user:secret@127.0.0.1:${socksPort}`;
  for (const [host, variables, isUsed] of [
    [OUTSIDE, { ALL_PROXY: socksUrl }, true],
    [OUTSIDE, { https_proxy: `127.0.0.1:${httpPort}` }, true],
    [OUTSIDE, { ALL_PROXY: socksUrl, NO_PROXY: "127.0.0.1" }, false],
    ["127.0.0.1", { ALL_PROXY: socksUrl }, false],
  ]) {
    tunnels = 0;
    const content = await read(host, selfSigned, { ...trusting("self"), ...variables });
    assert.deepEqual([content, tunnels > 0], ["alpha\n", isUsed], JSON.stringify(variables));
  }
  assert.match(await read(OUTSIDE, selfSigned, { ALL_PROXY: socksUrl }), /not be reached securely/);
});

test("no other certificate is taken, whatever is set", async () => {
  await new Promise((done) => setTimeout(done, Math.max(0, expiredAt - Date.now())));
  for (const [host, port, variables] of [
    ["127.0.0.1", selfSigned, { GIT_SSL_NO_VERIFY: "1", NODE_TLS_REJECT_UNAUTHORIZED: "0" }],
    ["127.0.0.1", selfSigned, trusting("nameless")],
    ["127.0.0.1", nameless, trusting("nameless")],
    ["localhost", misnamed, trusting("misnamed")],
    ["127.0.0.1", expired, trusting("expired")],
  ]) {
    assert.match(await read(host, port, variables), /not be reached securely/, JSON.stringify(variables));
  }
});

if (product === "native") {
  test("git's settings name certificates, for one address or for all", async () => {
    const address = `https://127.0.0.1:${selfSigned}/`;
    writeFileSync(".gitconfig", `[http "${address}"]\nsslCAInfo = ~/self.pem\n[http]\nsslCAInfo = ${resolve("nameless.pem")}\n`);
    assert.equal(await read("127.0.0.1", selfSigned), "alpha\n");
    assert.equal(await read("localhost", nameless), "alpha\n");
    assert.match(await read("127.0.0.1", issued), /not be reached securely/);
  });
}
