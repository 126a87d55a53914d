import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { isIP, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import { errorCode, messageOf } from "@/lib/domain/common/errors";
import { addressOf, type UpstreamProxy } from "./settings";
import { connectToProxy, tunnelThrough } from "./tunnel";

const PROXY_TIMEOUT_MS = 10_000;

/** A connection to the proxy or, for https, one through it whose certificate is checked as on a direct one. */
async function openThrough(proxy: UpstreamProxy, origin: URL): Promise<Socket> {
  const socket = connectToProxy(proxy, { noDelay: true }).on("error", () => socket.destroy());
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), PROXY_TIMEOUT_MS);
  try {
    await once(socket, proxy.secure ? "secureConnect" : "connect", { signal: patience.signal });
    if (origin.protocol === "http:") return socket;
    const to = addressOf(origin);
    await tunnelThrough(proxy, to, socket, patience.signal);
    return connectTls({ socket, host: to.host, servername: isIP(to.host) ? undefined : to.host });
  } catch (error) {
    socket.destroy();
    const cause = patience.signal.aborted ? "no answer" : (errorCode(error) ?? messageOf(error));
    throw new Error(`through the proxy at ${proxy.host}:${proxy.port}: ${cause}`);
  } finally {
    clearTimeout(timer);
  }
}

/** The way to one origin, direct or through a proxy. Every request that Caper itself sends to another machine takes one. */
export class Route {
  private readonly transport: typeof http | typeof https;
  private readonly agent: http.Agent;

  constructor(
    origin: URL,
    private readonly proxy: UpstreamProxy | undefined,
    options: http.AgentOptions = {},
  ) {
    this.transport = origin.protocol === "https:" ? https : http;
    this.agent = new this.transport.Agent(options);
    if (!proxy) return;
    this.agent.createConnection = (_, done) => {
      openThrough(proxy, origin).then(
        (socket) => done?.(null, socket),
        (error) => done?.(error, undefined as never),
      );
      return undefined;
    };
  }

  request(
    url: URL,
    options: Omit<http.RequestOptions, "headers"> & { headers: http.OutgoingHttpHeaders },
    onResponse: (response: http.IncomingMessage) => void,
  ): http.ClientRequest {
    const { agent, proxy } = this;
    // Many proxies allow CONNECT only to port 443, so a plain request is addressed to the proxy instead.
    const addressed = proxy &&
      url.protocol === "http:" && {
        path: url.origin + url.pathname + url.search,
        headers: { ...options.headers, ...(proxy.authorization && { "proxy-authorization": proxy.authorization }) },
      };
    return this.transport.request(url, { ...options, agent, ...addressed }, onResponse);
  }

  close(): void {
    this.agent.destroy();
  }
}
