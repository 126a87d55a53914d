import { once } from "node:events";
import { connect, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { finished } from "node:stream/promises";
import { isAddress, isLoopbackHost, normaliseHost, WORKER_HOST } from "@/lib/domain/network/addresses";
import { type Connection, type Destination, formatDestination } from "@/lib/domain/network/connection";
import { splice } from "@/worker/channel/splice";
import { CommandTraffic, type GateHost } from "./command-traffic";
import { Entrance } from "./entrance";
import { gateEnvironment } from "./environment";
import type { Exit, Opening } from "./exit";
import { serveHttp } from "./http-proxy";
import { isNameLookup } from "./ledger";
import { readBytes } from "./read-bytes";
import { type Member, SessionGate } from "./session-gate";
import { SOCKS_VERSION, serveSocks } from "./socks-proxy";

export type { GateHost };

export interface Attempt {
  process: string | undefined;
  address: string;
  port: number;
  datagram: boolean;
}

export interface Gate {
  env: Record<string, string>;
  /** For each connect or addressed send. One to `WORKER_HOST_ADDRESS` must wait until this resolves. Never rejects. */
  noteAttempt(attempt: Attempt): Promise<void>;
  connections(): Connection[];
  notes(): string[];
  /** Call it once the command's processes are gone, and before the final report is built. */
  close(): Promise<void>;
}

const PROXY_ADDRESS = "127.0.0.1";
/** How long bytes that the command wrote just before it ended may take to leave. */
const DRAIN_MS = 2000;

async function connectWithinSession(destination: Destination): Promise<Opening> {
  const { host, port } = destination;
  const stream = connect({ host: isAddress(host) ? host : PROXY_ADDRESS, port, allowHalfOpen: true });
  try {
    await once(stream, "connect");
    return { outcome: "allowed", stream };
  } catch {
    const advice = `A service on this machine is at ${WORKER_HOST}:${port}.`;
    return {
      outcome: "failed",
      message: `Nothing in this session listens on ${formatDestination(destination)}. ${advice}`,
    };
  }
}

async function serveProxy(socket: Socket, exit: Exit): Promise<void> {
  const first = await readBytes(socket, 1);
  socket.unshift(first);
  if (first[0] === SOCKS_VERSION) await serveSocks(socket, exit);
  else serveHttp(socket, exit);
}

async function serveForward(socket: Socket, destination: Destination, exit: Exit): Promise<void> {
  const opening = await exit({ ...destination, via: "direct" });
  if (opening.outcome === "allowed") splice(socket, opening.stream);
  else socket.resetAndDestroy();
}

async function drain(tunnels: Set<Duplex>): Promise<void> {
  if (!tunnels.size) return;
  const signal = AbortSignal.timeout(DRAIN_MS);
  await Promise.allSettled([...tunnels].map((tunnel) => finished(tunnel, { readable: false, signal })));
}

/** Opens one command's only way out: a proxy on the session's loopback that speaks HTTP, CONNECT and SOCKS5. */
export async function openGate(host: GateHost): Promise<Gate> {
  const session = await SessionGate.of(host.channel);
  const traffic = new CommandTraffic(host);
  const member: Member = { sync: () => host.sync(), evidence: (request) => traffic.evidence(request) };
  const proxy = new Entrance(member.sync);
  const proxyPort = await proxy.listen(PROXY_ADDRESS, 0);
  const clients = new Set<Socket>();
  session.join(host.commandId, member);

  function exitFor(process: string | undefined): Exit {
    return (wish) => {
      const outside = session.outside(wish);
      return outside ? traffic.open({ ...wish, ...outside }, process) : connectWithinSession(wish);
    };
  }

  function track(socket: Socket, serving: Promise<void>): void {
    clients.add(socket);
    socket.once("close", () => clients.delete(socket));
    serving.catch(() => socket.destroy());
  }

  async function noteAttempt({ process, address, port, datagram }: Attempt): Promise<void> {
    const target = { host: normaliseHost(address) ?? address, port };
    // The C library "connects" to port 0 to sort a name's addresses, and sends nothing.
    if (port === 0) return;
    if (!isLoopbackHost(target.host) || (datagram && isNameLookup(target))) {
      return traffic.ledger.addBlocked(target, process);
    }
    if (datagram) return;
    if (target.host === PROXY_ADDRESS && port === proxyPort) {
      return proxy.expect(member, (socket) => track(socket, serveProxy(socket, exitFor(process))));
    }
    await session
      .expect(target, member, (socket, to) =>
        track(
          socket,
          serveForward(socket, to, (wish) => traffic.open(wish, process)),
        ),
      )
      .catch(() =>
        traffic.ledger.remark(`${WORKER_HOST}:${port} needs the proxy, as a server in this session has the same port.`),
      );
  }

  async function close(): Promise<void> {
    proxy.close();
    proxy.forget(member);
    session.leave(host.commandId, member);
    await traffic.end();
    await drain(traffic.tunnels);
    for (const stream of [...clients, ...traffic.tunnels]) stream.destroy();
  }

  return {
    env: gateEnvironment(proxyPort),
    noteAttempt,
    connections: () => traffic.connections(),
    notes: () => traffic.ledger.notes(),
    close,
  };
}
