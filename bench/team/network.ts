import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onCleanUp } from "@/tests/support/cleanup";

export interface Balancer {
  url: string;
  /** Drops every byte in both directions and closes nothing, as a lost network does. */
  cut(): void;
  restore(): void;
}

/** Spreads loopback connections over the ports, and passes over one that refuses. */
export async function startBalancer(ports: number[]): Promise<Balancer> {
  const sockets = new Set<Socket>();
  let turn = 0;
  let isCut = false;

  function hold(socket: Socket): Socket {
    sockets.add(socket);
    return socket
      .setNoDelay()
      .on("error", () => undefined)
      .on("close", () => sockets.delete(socket));
  }

  function forward(from: Socket, to: Socket): void {
    from.on("data", (bytes) => isCut || to.write(bytes)).on("close", () => isCut || to.end());
  }

  async function join(client: Socket): Promise<void> {
    const first = turn++;
    for (const index of ports.keys()) {
      const upstream = hold(connect(ports[(first + index) % ports.length] ?? 0, "127.0.0.1"));
      if (!(await once(upstream, "connect").catch(() => false))) continue;
      forward(client, upstream);
      forward(upstream, client);
      return;
    }
    client.destroy();
  }

  function dropAll(): void {
    for (const socket of sockets) socket.destroy();
  }

  const server = createServer((client) => join(hold(client)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => server.close() && dropAll());
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    cut: () => {
      isCut = true;
    },
    restore: () => {
      isCut = false;
      dropAll();
    },
  };
}
