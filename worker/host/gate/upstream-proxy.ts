import { Transform } from "node:stream";
import { type Destination, formatDestination } from "@/lib/domain/network/connection";
import type { UpstreamProxy } from "@/lib/machine/proxy/settings";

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
