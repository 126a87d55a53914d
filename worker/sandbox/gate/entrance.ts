import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";

interface Expected {
  owner: object;
  admit(socket: Socket): void;
}

/**
 * A listener on the session's loopback, which all of the session's commands share. It admits only as many connections
 * as the observer has announced, so each has a process, and no command travels on another's approvals.
 */
export class Entrance {
  private expected: Expected[] = [];
  private readonly server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => void this.accept(socket));

  constructor(private readonly sync: () => Promise<unknown>) {}

  async listen(address: string, port: number): Promise<number> {
    await once(this.server.listen(port, address), "listening");
    // Running out of descriptors fails one connection, not the supervisor.
    this.server.on("error", () => {});
    return (this.server.address() as AddressInfo).port;
  }

  expect(owner: object, admit: Expected["admit"]): void {
    this.expected.push({ owner, admit });
  }

  forget(owner: object): void {
    this.expected = this.expected.filter((entry) => entry.owner !== owner);
  }

  close(): void {
    this.server.close();
  }

  private async accept(socket: Socket): Promise<void> {
    socket.on("error", () => socket.destroy());
    if (!this.expected.length) await this.sync().catch(() => {});
    const next = this.expected.shift();
    if (next) next.admit(socket);
    else socket.destroy();
  }
}
