import { request } from "node:http";
import { connect, isIP, type Socket, type TcpNetConnectOpts } from "node:net";
import { connect as connectTls } from "node:tls";
import type { Address, UpstreamProxy } from "./settings";

export function connectToProxy({ host, port, secure }: UpstreamProxy, more: Partial<TcpNetConnectOpts> = {}): Socket {
  const options = { ...more, host, port };
  return secure ? connectTls({ ...options, servername: isIP(host) ? undefined : host }) : connect(options);
}

export function tunnelThrough(proxy: UpstreamProxy, to: Address, socket: Socket, signal: AbortSignal): Promise<void> {
  const authority = `${to.host.includes(":") ? `[${to.host}]` : to.host}:${to.port}`;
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
