// The command's `fetch`, which heeds the proxy variables and GIT_SSL_CAINFO. Node's own heeds neither.

import { readFileSync } from "node:fs";
import tls from "node:tls";

/** A proxy would see a token that is sent to one of these over plain HTTP. */
const LOOPBACK = /^https?:\/\/(localhost|127(\.\d+){3}|\[[0:]+1\])[:/]/;

// With this variable, Node would send a token to a server that it has not verified.
delete process.env.NODE_TLS_REJECT_UNAUTHORIZED;

/** @param {string} name */
const variable = (name) => process.env[name.toLowerCase()] || process.env[name];

/** One for each proxy. @type {Map<string, import("#undici").EnvHttpProxyAgent>} */
const agents = new Map();

/** @type {import("../wasi-http.js").Fetch} */
export async function fetchAsGitDoes(url, options) {
  const given = variable(url.startsWith("https:") ? "HTTPS_PROXY" : "HTTP_PROXY") || variable("ALL_PROXY");
  const certificates = process.env.GIT_SSL_CAINFO;
  // undici always leaves it to a SOCKS proxy to look up the host.
  const proxy = !given || LOOPBACK.test(url) ? "" : given.replace(/^socks5h:/, "socks5:").replace(/^(?!\w+:\/\/)/, "http://");
  if (!proxy && !certificates) return fetch(url, options);

  const { default: undici } = await import("#undici");
  if (!agents.has(proxy)) {
    const usual = tls.getCACertificates?.() ?? tls.rootCertificates;
    const connect = certificates ? { ca: [...usual, readFileSync(certificates)] } : {};
    // It reads NO_PROXY itself.
    agents.set(proxy, new undici.EnvHttpProxyAgent({ httpProxy: proxy, httpsProxy: proxy, proxyTunnel: false, connect }));
  }
  // Node's types describe its own copy of undici, which is of another version.
  return /** @type {any} */ (undici.fetch)(url, { ...options, dispatcher: agents.get(proxy) });
}
