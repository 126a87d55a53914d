import { once } from "node:events";
import { createServer, type Server, type Socket } from "node:net";
import { type Duplex, pipeline, Transform } from "node:stream";
import { errorCode } from "@/lib/domain/common/errors";
import { listeningPorts } from "@/lib/machine/listening-ports";
import { withoutOwnCookies } from "./cookie-filter";

const TLS_HANDSHAKE = Buffer.of(0x16, 3);

async function listenAt(address: string, port: number, accept?: (socket: Socket) => void): Promise<Server> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, accept);
  await once(server.listen({ host: address, port, ipv6Only: true }), "listening");
  return server.on("error", () => {});
}

/** It never connects, since nothing may reach a server before the verdict. */
export async function isListenedOn(port: number): Promise<boolean> {
  const ports = listeningPorts();
  if (ports) return ports.has(port);
  for (const address of ["127.0.0.1", "::1", "0.0.0.0", "::"]) {
    try {
      await once((await listenAt(address, port)).close(), "close");
    } catch (error) {
      if (errorCode(error) === "EADDRINUSE") return true;
    }
  }
  return false;
}

/** Inside TLS, a browser would hand Caper's cookie to the job unseen. */
function refusingTls(): Transform {
  let isFirst = true;
  return new Transform({
    transform(chunk: Buffer, _encoding, done): void {
      const isTls = isFirst && TLS_HANDSHAKE.subarray(0, chunk.length).equals(chunk.subarray(0, 2));
      isFirst = false;
      done(isTls ? new Error("TLS") : null, chunk);
    },
  });
}

/** A job's port on the machine's loopback. It is open only while the job's output is released. */
export class JobPort {
  private servers: Server[] = [];
  private readonly visitors = new Set<Socket>();
  private isRetired = false;
  private changing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly port: number,
    private readonly visit: () => Duplex,
  ) {}

  /** Rejects if the port cannot be had. */
  setOpen(isOpen: boolean): Promise<void> {
    const changed = this.changing.then(() => (isOpen && !this.isRetired ? this.open() : this.close()));
    this.changing = changed.catch(() => {});
    return changed;
  }

  retire(): Promise<void> {
    this.isRetired = true;
    return this.setOpen(false);
  }

  private async open(): Promise<void> {
    if (this.servers.length > 0) return;
    const accept = (socket: Socket): void => this.accept(socket);
    this.servers = [await listenAt("127.0.0.1", this.port, accept)];
    // Not every machine has IPv6.
    await listenAt("::1", this.port, accept).then(
      (server) => this.servers.push(server),
      () => {},
    );
  }

  private close(): void {
    for (const server of this.servers.splice(0)) server.close();
    for (const visitor of this.visitors) visitor.destroy();
  }

  private accept(socket: Socket): void {
    const job = this.visit();
    this.visitors.add(socket);
    const end = (error: unknown): void => {
      if (error) for (const stream of [socket, job]) stream.destroy();
    };
    socket.once("close", () => this.visitors.delete(socket));
    pipeline(socket, refusingTls(), withoutOwnCookies("cookie"), job, end);
    pipeline(job, withoutOwnCookies("set-cookie"), socket, end);
  }
}
