import type { Socket } from "node:net";
import { isAddress, isLoopbackHost, WORKER_HOST } from "@/lib/domain/network/addresses";
import { formatDestination } from "@/lib/domain/network/connection";
import { destinationOfUrl } from "@/lib/domain/network/urls";
import type { Line, Wish } from "./exit";
import { serveRequests } from "./http-server";

/** Behind a name that was judged, a shared front end must not be asked for another site. */
function hostHeader(wish: Wish, given: string | undefined, usualPort: number): string {
  const named = given && /^[\w.:[\]-]+$/.test(given) ? destinationOfUrl(`http://${given}`)?.host : undefined;
  const isAnySite = isAddress(wish.host) || isLoopbackHost(wish.host) || wish.host === WORKER_HOST;
  if (given && named && (isAnySite || named === wish.host)) return given;
  return formatDestination(wish).replace(new RegExp(`:${usualPort}$`), "");
}

/** Serves a client that takes the gate for the server itself. */
export function serveOrigin(
  socket: Socket,
  { wish, line, isSecure }: { wish: Wish; line: Line; isSecure: boolean },
): void {
  serveRequests(socket, {
    route: async ({ url = "", headers }) => {
      if (!/^[/*]/.test(url)) return "Caper's network gate passes on only requests for a path of this server.";
      const host = hostHeader(wish, headers.host, isSecure ? 443 : 80);
      return { line, address: { protocol: isSecure ? "https:" : "http:", host, target: url } };
    },
    close: () => line.disconnect(),
  });
}
