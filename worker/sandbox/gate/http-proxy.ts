import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { destinationOfAuthority, destinationOfUrl } from "@/lib/domain/network/urls";
import type { Exit, Line } from "./exit";
import { decline, STATUS } from "./http-forward";
import { serveRequests } from "./http-server";
import { approach } from "./inspect";

async function openTunnel(request: IncomingMessage, socket: Socket, exit: Exit): Promise<void> {
  const destination = destinationOfAuthority(request.url ?? "");
  if (!destination) return decline(socket, 400, "CONNECT needs a host and a port.");
  const reached = await approach(exit, { ...destination, via: "connect" });
  if ("message" in reached) return decline(socket, STATUS[reached.outcome], reached.message);
  socket.write("HTTP/1.1 200 Connection established\r\n\r\n");
  await reached.serve(socket);
}

/** Serves a client of the HTTP proxy. A request for another origin gets another line, and so a verdict of its own. */
export function serveHttp(socket: Socket, exit: Exit): void {
  let current: { origin: string; line: Line } | undefined;
  serveRequests(socket, {
    route: async ({ url = "" }) => {
      const [, origin = "", path = ""] = /^(https?:\/\/[^/?#\\]+)([/?].*)?$/i.exec(url) ?? [];
      const destination = destinationOfUrl(origin);
      if (!destination) return "This is Caper's network gate, a proxy. It needs an absolute URL.";
      const { host, protocol } = new URL(origin);
      if (current?.origin !== origin) {
        current?.line.disconnect();
        const line = await exit.lineTo({ ...destination, via: "http" });
        if (protocol === "https:" && !(await line.secure(destination.host))) return "Use CONNECT for this URL.";
        current = { origin, line };
      }
      const target = path.startsWith("/") ? path : `/${path}`;
      return { line: current.line, address: { protocol: protocol === "https:" ? protocol : "http:", host, target } };
    },
    tunnel: (request) => openTunnel(request, socket, exit),
    close: () => current?.line.disconnect(),
  });
}
