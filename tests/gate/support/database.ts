import { randomBytes } from "node:crypto";
import { connect, createServer } from "node:net";
import { TLSSocket } from "node:tls";
import { service } from "@/tests/support/services";
import { query } from "@/tests/support/sql";
import type { Identity } from "./authority";
import { listen } from "./servers";

export interface Database {
  name: string;
  port: number;
  url: string;
  hasUsers(): Promise<boolean>;
}

/**
 * A real PostgreSQL database with a table `users`. It has a port of its own, since its server's is also that of Caper's
 * database. With an identity, that port answers a request for TLS as a server with `ssl = on` does.
 */
export async function startDatabase(prefix: string, identity?: Identity): Promise<Database> {
  const url = new URL(await service("postgres"));
  const name = `${prefix}_${randomBytes(4).toString("hex")}`;
  await query(url.href, `CREATE DATABASE ${name}`);
  url.pathname = name;
  const direct = url.href;
  await query(direct, "CREATE TABLE users (id int)");
  const serverPort = Number(url.port);
  const { port } = await listen(
    createServer((socket) => {
      const relay = (client): void => {
        const server = connect(serverPort, "127.0.0.1").on("error", () => client.destroy());
        client.on("error", () => server.destroy());
        client.pipe(server).pipe(client);
      };
      if (!identity) return relay(socket);
      socket.once("data", () => socket.write("S", () => relay(new TLSSocket(socket, { isServer: true, ...identity }))));
    }),
  );
  url.port = String(port);
  const hasUsers = async (): Promise<boolean> =>
    (await query(direct, "SELECT to_regclass('users') AS found"))[0]?.found !== null;
  return { name, port, url: url.href, hasUsers };
}
