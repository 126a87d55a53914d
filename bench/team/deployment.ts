import type { ChildProcess } from "node:child_process";
import { freePort } from "@/lib/machine/ports";
import { Cluster, stopServer } from "@/lib/machine/postgres/cluster";
import { POSTGRESQL } from "@/lib/machine/postgres/installation";
import { stopChild } from "@/lib/machine/processes";
import { ensurePackages } from "@/lib/machine/system-packages";
import { closeDb } from "@/lib/server/db";
import { migrate } from "@/lib/server/db/migrate";
import { startApp } from "@/tests/server/support/app";
import { onCleanUp, tempFolder } from "@/tests/support/cleanup";

/** A process that can be killed and started again. */
export class Part {
  private constructor(
    readonly name: string,
    public process: ChildProcess,
    private readonly launch: () => Promise<ChildProcess>,
  ) {}

  static async start(name: string, launch: () => Promise<ChildProcess>): Promise<Part> {
    return new Part(name, await launch(), launch);
  }

  async killAndRestart(): Promise<void> {
    await stopChild(this.process, "SIGKILL", 10_000);
    this.process = await this.launch();
  }
}

export interface Deployment {
  database: Part;
  replicas: Part[];
  ports: number[];
}

/** A durable PostgreSQL and the app's replicas. This process's own server code then uses that database too. */
export async function startDeployment(replicaCount: number): Promise<Deployment> {
  await ensurePackages(POSTGRESQL);
  const cluster = new Cluster(tempFolder("postgres"));
  const database = await Part.start("PostgreSQL", () => cluster.start({ keepPort: true }));
  onCleanUp(() => stopServer(database.process));
  Object.assign(process.env, { DATABASE_URL: cluster.url, CAPER_HOME: tempFolder("server") });
  await migrate(cluster.url);
  onCleanUp(closeDb);

  const deployment: Deployment = { database, replicas: [], ports: [] };
  for (let number = 1; number <= replicaCount; number++) {
    const port = await freePort();
    const env = { PORT: String(port), CAPER_LOG_LEVEL: "error" };
    const launch = async (): Promise<ChildProcess> => {
      const { child } = await startApp(env);
      child.stdout?.on("data", (line: Buffer) => line.includes('"level"') && process.stderr.write(line));
      return child;
    };
    deployment.replicas.push(await Part.start(`replica ${number}`, launch));
    deployment.ports.push(port);
  }
  return deployment;
}
