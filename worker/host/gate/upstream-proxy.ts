import { request } from "node:http";
import type { Socket } from "node:net";
import { Transform } from "node:stream";
import { type Destination, formatDestination } from "@/lib/domain/network/connection";
import { specificity } from "@/lib/domain/network/rules";
import { destinationOfAuthority, destinationOfUrl } from "@/lib/domain/network/urls";

export type Environment = Record<string, string | undefined>;

export interface UpstreamProxy extends Destination {
  secure: boolean;
  authorization: string | undefined;
}

function setting(env: Environment, name: string): string | undefined {
  return env[name] || env[name.toUpperCase()] || undefined;
}

function isExempt(noProxy: string, { host, port }: Destination): boolean {
  return noProxy.split(/[\s,]+/).some((entry) => {
    const withPort = destinationOfAuthority(entry.replace(/^\*?\./, ""));
    const pattern = withPort?.host ?? entry.replace(/^\*?\./, "");
    if (!pattern || (withPort && withPort.port !== port)) return false;
    return specificity(pattern, host) !== undefined || specificity(`*.${pattern}`, host) !== undefined;
  });
}

/** The proxy that the worker's own environment names for this destination. Throws if it cannot be used. */
export function upstreamProxyFor(env: Environment, to: Destination, isPlainHttp: boolean): UpstreamProxy | undefined {
  const text = setting(env, isPlainHttp ? "http_proxy" : "https_proxy") ?? setting(env, "all_proxy");
  if (!text || isExempt(setting(env, "no_proxy") ?? "", to)) return undefined;
  const url = text.includes("://") ? text : `http://${text}`;
  const proxy = /^https?:/i.test(url) && destinationOfUrl(url);
  // The value stays out of the message, since it may hold a password.
  if (!proxy) throw new Error("the worker's proxy variable is not an http:// or https:// URL");
  const { protocol, username, password } = new URL(url);
  const credentials = `${decodeURIComponent(username)}:${decodeURIComponent(password)}`;
  return {
    ...proxy,
    secure: protocol === "https:",
    authorization: username ? `Basic ${Buffer.from(credentials).toString("base64")}` : undefined,
  };
}

export function tunnelThrough(
  proxy: UpstreamProxy,
  to: Destination,
  socket: Socket,
  signal: AbortSignal,
): Promise<void> {
  const authority = formatDestination(to);
  return new Promise((resolve, reject) => {
    request({
      createConnection: () => socket,
      method: "CONNECT",
      path: authority,
      headers: {
        host: authority,
        connection: "keep-alive",
        ...(proxy.authorization && { "proxy-authorization": proxy.authorization }),
      },
      signal,
    })
      .on("connect", ({ statusCode }, _socket, head) => {
        if (head.length) socket.unshift(head);
        if (statusCode === 200) resolve();
        else reject(new Error(`the upstream proxy answered ${statusCode}`));
      })
      .on("error", reject)
      .end();
  });
}

/**
 * Turns the one request that a plain HTTP connection carries into a request to a proxy, since many allow CONNECT only
 * to port 443. It happens here so that the proxy's password never enters the sandbox.
 */
export function addressedToProxy(proxy: UpstreamProxy, to: Destination): Transform {
  const origin = `http://${formatDestination(to).replace(/:80$/, "")}`;
  const authorization = proxy.authorization ? `Proxy-Authorization: ${proxy.authorization}\r\n` : "";
  let head: string | null = "";
  return new Transform({
    transform(chunk: Buffer, _encoding, done): void {
      if (head === null) this.push(chunk);
      else head += chunk.toString("latin1");
      if (head?.includes("\r\n")) {
        const rewritten = head.replace(" ", () => ` ${origin}`).replace("\r\n", () => `\r\n${authorization}`);
        head = null;
        this.push(rewritten, "latin1");
      }
      done();
    },
  });
}
