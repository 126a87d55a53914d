import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { finished } from "node:stream/promises";
import { isLoopbackHost, normaliseHost, WORKER_HOST } from "@/lib/domain/network/addresses";
import { type Connection, type Destination, formatDestination } from "@/lib/domain/network/connection";
import { destinationOfUrl } from "@/lib/domain/network/urls";
import { Clearance } from "./clearance";
import { CommandTraffic, type GateHost } from "./command-traffic";
import { ENTRANCE_ADDRESS, Entrance } from "./entrance";
import { gateEnvironment } from "./environment";
import type { Exit } from "./exit";
import { GatedLine } from "./gated-line";
import { serveHttp } from "./http-proxy";
import { approach } from "./inspect";
import { Listeners } from "./listeners";
import { OwnLine } from "./own-line";
import { readBytes } from "./read-bytes";
import { SessionGate } from "./session-gate";
import { SOCKS_VERSION, serveSocks } from "./socks-proxy";

export type { GateHost };

/** An address in one of the command's calls. */
export interface Attempt {
  process: string | undefined;
  address: string;
  port: number;
}

/** What the observer tells. It waits for each promise, and none rejects. */
export interface NetworkEvents {
  /** Resolves to whether the socket is to be connected to the gate instead. */
  connect(attempt: Attempt): Promise<boolean>;
  /** That was done, and this is the socket's own address. */
  diverted(source: Attempt): void;
  datagram(attempt: Attempt): void;
  /** Resolves to false if the port is taken. */
  listen(attempt: Attempt): Promise<boolean>;
}

export interface Gate {
  port: number;
  env: Record<string, string>;
  events: NetworkEvents;
  listeners: Pick<Listeners, "hasOpened" | "settled">;
  /** Grows with each answer from the app. */
  answered(): number;
  /** Gets the ruling on a page that the agent's own tool would fetch. It is then among the connections. */
  consult(url: string): Promise<void>;
  connections(): Connection[];
  notes(): string[];
  /** Call it once the command's processes are gone, and before the final report is built. */
  close(): Promise<void>;
}

/** How long bytes that the command wrote just before it ended may take to leave. */
const DRAIN_MS = 2000;

async function serveProxy(socket: Socket, exit: Exit): Promise<void> {
  const first = await readBytes(socket, 1);
  socket.unshift(first);
  if (first[0] === SOCKS_VERSION) await serveSocks(socket, exit);
  else serveHttp(socket, exit);
}

async function serveDirect(socket: Socket, destination: Destination, exit: Exit): Promise<void> {
  const reached = await approach(exit, { ...destination, via: "direct" });
  if ("message" in reached) socket.resetAndDestroy();
  else await reached.serve(socket);
}

async function drain(streams: Set<Duplex>): Promise<void> {
  if (!streams.size) return;
  const signal = AbortSignal.timeout(DRAIN_MS);
  await Promise.allSettled([...streams].map((stream) => finished(stream, { readable: false, signal })));
}

/** Opens one command's only way out. Its connections arrive there by the proxy settings, or because the observer diverts them. */
export async function openGate(host: GateHost, { isJob }: { isJob: boolean }): Promise<Gate> {
  const session = await SessionGate.of(host.channel);
  const traffic = new CommandTraffic(host);
  const listeners = new Listeners(traffic, isJob && session.settings.trust !== null);
  const entrance = new Entrance(() => host.sync());
  const gatePort = await entrance.listen();
  const clients = new Set<Socket>();
  let serveNext: ((socket: Socket) => Promise<void>) | undefined;
  session.members.set(host.commandId, {
    evidence: (request) => traffic.evidence(request),
    owns: (port) => port === gatePort || listeners.ports.has(port),
    visit: (port, visitor) => listeners.visit(port, visitor),
  });

  /** `known` is where the connection leads, if that has been settled. */
  function exitFor(process: string | undefined, known?: Destination): Exit {
    const { uninspectable } = session;
    return {
      uninspectable,
      identityOf: (serverName) => session.identityOf(serverName),
      remark: (text) => traffic.ledger.remark(text),
      lineTo: async (wish) => {
        const outside = known ?? (await session.outside({ ...wish, host: session.names.hostAt(wish.host) }));
        if (!outside) return new OwnLine(wish);
        return new GatedLine(traffic, { ...wish, ...outside }, process, () =>
          uninspectable.add(formatDestination(wish)),
        );
      },
    };
  }

  function destinationOf({ address, port }: Attempt): Destination {
    return { host: session.names.hostAt(normaliseHost(address) ?? address), port };
  }

  async function connect(attempt: Attempt): Promise<boolean> {
    const { process, port } = attempt;
    const named = destinationOf(attempt);
    serveNext = undefined;
    if (named.host === ENTRANCE_ADDRESS && port === gatePort) {
      serveNext = (socket) => serveProxy(socket, exitFor(process));
    } else {
      const outside = port === 0 ? undefined : await session.outside(named).catch(() => undefined);
      if (outside) serveNext = (socket) => serveDirect(socket, named, exitFor(process, outside));
    }
    return serveNext !== undefined;
  }

  function diverted({ address, port }: Attempt): void {
    const serve = serveNext;
    if (!serve) return;
    entrance.expect(address, port, (socket) => {
      clients.add(socket.once("close", () => clients.delete(socket)));
      serve(socket).catch(() => socket.destroy());
    });
  }

  function datagram(attempt: Attempt): void {
    const destination = destinationOf(attempt);
    // The C library "connects" to port 0 to sort a name's addresses, and sends nothing.
    if (attempt.port !== 0 && !isLoopbackHost(destination.host))
      traffic.ledger.addBlocked(destination, attempt.process);
  }

  function listen({ address, port, process }: Attempt): Promise<boolean> {
    return listeners.add(normaliseHost(address) ?? address, port, process, session.owns(port)).catch(() => false);
  }

  /** The tool runs on the machine, so its `localhost` is never the session's. */
  async function consult(url: string): Promise<void> {
    const named = destinationOfUrl(url);
    if (!named) throw new Error("the address has no host that can be judged");
    const outside = (await session.outside(named)) ?? { ...named, host: WORKER_HOST };
    const sending = { access: "read", method: "GET", url, content: [Buffer.from(url)] } as const;
    await new Clearance(traffic, { ...outside, via: "http" }, undefined).consult(sending);
  }

  async function close(): Promise<void> {
    entrance.close();
    listeners.close();
    await traffic.end();
    session.members.delete(host.commandId);
    await drain(traffic.streams);
    for (const stream of [...clients, ...traffic.streams]) stream.destroy();
  }

  return {
    port: gatePort,
    env: gateEnvironment(gatePort),
    events: { connect, diverted, datagram, listen },
    listeners,
    answered: () => traffic.answered,
    consult,
    connections: () => traffic.connections(),
    notes: () => traffic.ledger.notes(),
    close,
  };
}
