// The app's own ceiling: simulated workers answer at once and run nothing, so all the time is the app's and PostgreSQL's.
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import type { Instruction } from "@/lib/domain/worker-protocol";
import { addDeveloper, type Developer } from "@/tests/server/support/developer";
import { created } from "@/tests/server/support/protocol-worker";
import { cleanUp } from "@/tests/support/cleanup";
import { percentile, positive } from "./support/measure";
import { processorMs, residentMb } from "./support/processes";
import { type Deployment, startDeployment } from "./team/deployment";

const { values } = parseArgs({
  options: {
    workers: { type: "string", default: "500" },
    replicas: { type: "string", default: "1" },
    seconds: { type: "string", default: "20" },
  },
});
const workerCount = positive("workers", values.workers);
const seconds = positive("seconds", values.seconds);
const stopping = new AbortController();
setMaxListeners(0, stopping.signal);
let faults = 0;

async function simulateWorker({ worker, cwd }: Developer): Promise<void> {
  const carryOut = async (instruction: Instruction): Promise<void> => {
    if (instruction.kind !== "run") return worker.obey(instruction);
    await worker.finish(instruction, { ...created(`${cwd}/a.txt`), output: "done\n" });
  };
  const count = (): void => {
    if (!stopping.signal.aborted) faults += 1;
  };
  while (!stopping.signal.aborted) {
    const instructions = await worker.poll({ waitSeconds: 20 }, stopping.signal).catch(count);
    for (const instruction of instructions ?? []) carryOut(instruction).catch(count);
  }
}

async function measure({ database, replicas }: Deployment, busy: Developer[], duration: number): Promise<object> {
  const used = (): number[] => [
    replicas.reduce((sum, { process }) => sum + processorMs(process.pid), 0),
    processorMs(database.process.pid),
    processorMs(process.pid),
  ];
  const [before, start, latencies] = [used(), performance.now(), [] as number[]];
  const submitUntilEnd = async (developer: Developer): Promise<void> => {
    while (performance.now() - start < duration * 1000) {
      const submitted = performance.now();
      const { body } = await developer.submit({ command: "echo x > a.txt", session: "s" }, 60);
      if (body.state === "committed") latencies.push(performance.now() - submitted);
      else faults += 1;
    }
  };
  await Promise.all([sleep(duration * 1000), ...busy.map(submitUntilEnd)]);
  const elapsed = performance.now() - start;
  const [app = 0, postgres = 0, all = 0] = used().map((ms, index) => ms - (before[index] ?? 0));
  const round = (value: number): number | string => (Number.isFinite(value) ? Number(value.toFixed(1)) : "");
  return {
    "busy sessions": busy.length,
    "commands/s": round(latencies.length / (elapsed / 1000)),
    "median ms": round(percentile(latencies, 0.5)),
    "p99 ms": round(percentile(latencies, 0.99)),
    "app CPU ms each": round(app / latencies.length),
    "PostgreSQL CPU ms each": round(postgres / latencies.length),
    "app CPU %": round((app / elapsed) * 100),
    "all CPU %": round((Math.max(all, app + postgres) / elapsed) * 100),
    "replica MB": round(residentMb([replicas[0]?.process.pid])),
  };
}

try {
  const deployment = await startDeployment(positive("replicas", values.replicas));
  const { ports } = deployment;
  const developers: Developer[] = [];
  for (let index = 0; index < workerCount; index++) {
    const developer = await addDeveloper(`http://127.0.0.1:${ports[index % ports.length]}`);
    developers.push(developer);
    void simulateWorker(developer);
  }
  console.error(`${workerCount} workers are polling. Warming up.`);
  await measure(deployment, developers.slice(0, 10), seconds);
  const rows: object[] = [];
  for (const sessions of new Set([0, 1, 10, 50, workerCount].filter((count) => count <= workerCount))) {
    console.error(`Measuring with ${sessions} busy sessions.`);
    rows.push(await measure(deployment, developers.slice(0, sessions), seconds));
  }
  console.table(rows);
  console.log(`${faults} requests failed.`);
  process.exitCode = faults === 0 ? 0 : 1;
} finally {
  stopping.abort();
  await cleanUp();
}
