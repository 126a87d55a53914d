import type { Status } from "@/lib/domain/command";
import { connectionError } from "@/lib/machine/postgres/cluster";
import { POSTGRESQL } from "@/lib/machine/postgres/installation";
import { CaperClient } from "@/sdk/client";
import type { Check } from "@/worker/host/doctor";
import { privateCluster, requireOutsideDatabase } from "../database";
import { check } from "./check";
import { checkModel } from "./model";

function checkDatabase(status: Status | undefined): Promise<Check> {
  return check("database", "`caper up` installs and starts a private one, unless DATABASE_URL is set.", async () => {
    if (status) return `PostgreSQL ${status.database.version}, reached by the app`;
    if (process.env.DATABASE_URL)
      return requireOutsideDatabase(process.env.DATABASE_URL).then(() => "DATABASE_URL answers");
    if (!POSTGRESQL.isPresent()) throw new Error("PostgreSQL is not installed.");
    const cluster = privateCluster();
    if (!cluster.isRunning) return "PostgreSQL is installed, and starts with `caper up`";
    const problem = await connectionError(cluster.url);
    if (problem) throw problem;
    return "the private PostgreSQL answers";
  });
}

function checkWorkers({ workers }: Status): Promise<Check> {
  return check(
    "worker",
    "Start one on this machine with `caper up`, or with `caper worker` for a team's server.",
    async () => {
      const online = workers.filter((worker) => worker.online);
      if (online.length === 0) throw new Error("No worker that serves this token is online.");
      return online.map(({ machine, runtime }) => `${machine} (${runtime})`).join(", ");
    },
  );
}

export async function checkServices(): Promise<Check[]> {
  let status: Status | undefined;
  const app = await check(
    "app",
    "Start it with `caper up`, or join a team's server with `caper login URL`.",
    async () => {
      const client = new CaperClient();
      status = await client.status();
      return `Caper ${status.version} at ${client.url}, with a valid ${status.caller.role} token`;
    },
  );
  return [
    app,
    ...(status ? [await checkWorkers(status)] : []),
    await checkDatabase(status),
    ...(await checkModel(status)),
  ];
}
