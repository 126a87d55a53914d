import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { modelFromEnv } from "@/lib/approver/model";
import { openLog } from "@/lib/machine/files";
import { installRoot } from "@/lib/machine/install-root";
import { portError } from "@/lib/machine/ports";
import { POSTGRESQL } from "@/lib/machine/postgres/installation";
import { hasExited } from "@/lib/machine/processes";
import { ensurePackages } from "@/lib/machine/system-packages";
import { migrate } from "@/lib/server/db/migrate";
import { readSettings } from "@/lib/server/settings";
import { send } from "@/sdk/transport";
import { privateCluster, requireOutsideDatabase, whileStartingDatabase } from "../database";
import type { AddService } from "./installation";

const PORT_PROBLEMS: Record<string, string> = {
  EADDRINUSE: "is already in use. Stop the program that has it, or choose another with PORT",
  EACCES: "needs privileges. Choose one above 1023 with PORT",
};

export interface Address {
  host: string;
  port: number;
  /** Where this machine reaches the app. */
  localUrl: string;
  publicUrl: string;
}

/** Checks the app's settings and its port, so that a mistake is named before anything starts. */
export async function checkAddress(): Promise<Address> {
  const [host, portText] = [process.env.CAPER_HOST || "127.0.0.1", process.env.PORT || "3000"];
  const port = Number(portText);
  if (!/^\d+$/.test(portText) || port < 1 || port > 65_535)
    throw new Error(`PORT must be a number from 1 to 65535, not "${portText}".`);
  const reachable = ["0.0.0.0", "::"].includes(host) ? "127.0.0.1" : host;
  const localUrl = `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${port}`;
  const problem = await portError(port, host);
  if (problem)
    throw new Error(
      `Port ${port} on ${host} ${PORT_PROBLEMS[problem] ?? `cannot be opened (${problem}). Check CAPER_HOST`}.`,
    );
  modelFromEnv(process.env);
  process.env.CAPER_PUBLIC_URL ||= localUrl;
  return { host, port, localUrl, publicUrl: readSettings(process.env).publicUrl };
}

/** Leaves DATABASE_URL naming a migrated database. */
export async function startDatabase(add: AddService): Promise<void> {
  if (process.env.DATABASE_URL) {
    await requireOutsideDatabase(process.env.DATABASE_URL);
  } else {
    await ensurePackages(POSTGRESQL);
    const cluster = privateCluster();
    const launch = (keepPort: boolean): Promise<ChildProcess> =>
      whileStartingDatabase(() => cluster.start({ keepPort }));
    process.env.DATABASE_URL = await add({ name: "database", stopSignal: "SIGINT", launch }).start(
      async () => cluster.url,
    );
  }
  await migrate(process.env.DATABASE_URL);
}

async function answers(url: string): Promise<boolean> {
  return send({ url, token: "" }, { method: "GET", path: "/api/health?scope=app" }).then(
    () => true,
    () => false,
  );
}

/** Resolves once the app answers. Its output goes to `logFile`, or else to this process's own. */
export async function startApp(add: AddService, { host, port, localUrl }: Address, logFile?: string): Promise<void> {
  if (!existsSync(join(installRoot(), "dist/app/server.js"))) {
    throw new Error("The app has not been built. Run `npm start` in a checkout, or install Caper again.");
  }
  const launch = (): ChildProcess => {
    const log = logFile === undefined ? undefined : openLog(logFile);
    const app = spawn(process.execPath, [join(installRoot(), "dist/serve-app.cjs")], {
      env: { ...process.env, PORT: String(port), HOSTNAME: host, NEXT_TELEMETRY_DISABLED: "1" },
      stdio: ["ignore", log ?? "inherit", log ?? "inherit", "ipc"],
      detached: true,
    });
    if (log !== undefined) closeSync(log);
    return app;
  };
  await add({ name: "app", stopSignal: "SIGTERM", launch }).start(async (app) => {
    while (!(await answers(localUrl))) {
      if (hasExited(app))
        throw new Error(`The app ended while starting. Its reason is ${logFile ? `in ${logFile}` : "above"}.`);
      await sleep(50);
    }
  });
}
