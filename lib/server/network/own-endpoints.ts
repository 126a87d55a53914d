import { hostname } from "node:os";
import pg from "pg";
import { classifyAddress } from "@/lib/domain/network/addresses";
import type { Destination } from "@/lib/domain/network/connection";
import type { Endpoint } from "@/lib/domain/network/protocol";
import { destinationOfUrl, toDestination } from "@/lib/domain/network/urls";
import { addressesOf, interfaceAddresses, isThisMachine } from "@/lib/machine/locate";
import { connectionOptions } from "../db";
import { settings } from "../settings";
import { singleton } from "../singleton";

interface Located extends Destination {
  addresses: string[];
  onAppMachine: boolean;
}

const FRESH_MS = 30_000;
const cache = singleton<{ located?: Promise<Located[]>; at: number }>("own-endpoints", () => ({ at: 0 }));

/** As the driver reads it, with `?host=` and `PGPORT`. A server behind a socket file may listen on its port as well. */
function database(): Destination | undefined {
  const { host, port } = new pg.Client(connectionOptions());
  return toDestination(host.startsWith("/") ? "localhost" : host, port);
}

async function locate(destination: Destination): Promise<Located> {
  const addresses = await addressesOf(destination.host);
  const onAppMachine = isThisMachine(addresses);
  const reachable = onAppMachine ? [...addresses, ...interfaceAddresses()] : addresses;
  return { ...destination, onAppMachine, addresses: reachable.filter((one) => classifyAddress(one) !== "loopback") };
}

function locateAll(): Promise<Located[]> {
  const listener = toDestination("localhost", Number(process.env.PORT));
  const own = [database(), listener, destinationOfUrl(settings().publicUrl)];
  return Promise.all(own.flatMap((destination) => (destination ? locate(destination) : [])));
}

/** Caper's app and database, as a worker would reach them. `app` is where that worker finds the app. */
export async function ownEndpoints(app: Endpoint, workerMachine: string): Promise<Endpoint[]> {
  const state = cache();
  if (!state.located || Date.now() - state.at > FRESH_MS) {
    state.located = locateAll();
    state.at = Date.now();
  }
  // Another machine's `localhost:5432` is its developer's own database, not Caper's.
  const sharesMachine = app.onWorker || workerMachine === hostname();
  const located = (await state.located).map(({ host, port, addresses, onAppMachine }): Endpoint => {
    const name = onAppMachine && !sharesMachine ? app.host : host;
    return { host: name, port, addresses, onWorker: onAppMachine && sharesMachine };
  });
  return [app, ...located];
}
