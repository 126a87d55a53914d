import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import type { Transform } from "node:stream";
import type { Endpoint } from "@/lib/domain/network/protocol";
import type { UpstreamProxy } from "@/lib/machine/proxy/settings";
import { connectToProxy, tunnelThrough } from "@/lib/machine/proxy/tunnel";
import { addressedToProxy } from "./upstream-proxy";

const CONNECT_TIMEOUT_MS = 30_000;
const NEXT_ADDRESS_AFTER_MS = 2500;
const SOCKET_OPTIONS = { allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 };

export interface Line {
  socket: Socket;
  /** What the command's bytes go through on their way to the socket. */
  rewrite?: Transform;
}

/** It never resolves the name again, so the answer cannot change between the check and the connection. */
function connectToChecked({ addresses, port }: Endpoint): Socket {
  const checked = addresses.map((address) => ({ address, family: isIP(address) }));
  return connect({
    ...SOCKET_OPTIONS,
    host: "checked-address",
    port,
    lookup: (_name, _options, done) => setImmediate(done, null, checked),
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: NEXT_ADDRESS_AFTER_MS,
  });
}

export async function dial(
  target: Endpoint,
  { proxy, isPlainHttp, signal }: { proxy: UpstreamProxy | undefined; isPlainHttp: boolean; signal: AbortSignal },
): Promise<Line> {
  const socket = proxy ? connectToProxy(proxy, SOCKET_OPTIONS) : connectToChecked(target);
  socket.on("error", () => socket.destroy());
  const timer = setTimeout(() => socket.destroy(new Error("the connection timed out")), CONNECT_TIMEOUT_MS);
  try {
    await once(socket, proxy?.secure ? "secureConnect" : "connect", { signal });
    if (proxy && isPlainHttp) return { socket, rewrite: addressedToProxy(proxy, target) };
    if (proxy) await tunnelThrough(proxy, target, socket, signal);
    return { socket };
  } catch (error) {
    socket.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}
