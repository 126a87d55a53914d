import { Cluster, stopServer } from "@/lib/machine/postgres/cluster";
import { POSTGRESQL } from "@/lib/machine/postgres/installation";
import { ensurePackages } from "@/lib/machine/system-packages";
import { onCleanUp, tempFolder } from "./cleanup";

export async function startPostgres(): Promise<string> {
  await ensurePackages(POSTGRESQL);
  const cluster = new Cluster(tempFolder("postgres"), { fsync: "off", max_connections: "300" });
  const server = await cluster.start();
  onCleanUp(() => stopServer(server));
  return cluster.url;
}
