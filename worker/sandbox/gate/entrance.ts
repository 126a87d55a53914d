import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { normaliseHost } from "@/lib/domain/network/addresses";

export const ENTRANCE_ADDRESS = "127.0.0.1";
const BACKLOG = 4096;

type Admit = (socket: Socket) => void;

function keyOf(address: string | undefined, port: number | undefined): string {
  return `${normaliseHost(address ?? "")} ${port}`;
}

/**
 * One command's listener on the session's loopback. It admits only the connections that the command's observer made, so
 * each has its process and its true destination, and no command travels on another's approvals.
 */
export class Entrance {
  private readonly expected = new Map<string, Admit>();
  private readonly server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => void this.accept(socket));

  constructor(private readonly sync: () => Promise<unknown>) {}

  async listen(): Promise<number> {
    await once(this.server.listen(0, ENTRANCE_ADDRESS, BACKLOG), "listening");
    // Running out of descriptors fails one connection, not the supervisor.
    this.server.on("error", () => {});
    return (this.server.address() as AddressInfo).port;
  }

  /** `address` and `port` are those that the connection comes from. */
  expect(address: string, port: number, admit: Admit): void {
    this.expected.set(keyOf(address, port), admit);
  }

  close(): void {
    this.server.close();
    this.expected.clear();
  }

  private async accept(socket: Socket): Promise<void> {
    socket.on("error", () => socket.destroy());
    const key = keyOf(socket.remoteAddress, socket.remotePort);
    if (!this.expected.has(key)) await this.sync().catch(() => {});
    const admit = this.expected.get(key);
    this.expected.delete(key);
    if (admit) admit(socket);
    else socket.destroy();
  }
}
