// Many short-lived machines at once: each enrols, runs its agent's commands through the SDK, and leaves.
import { parseArgs } from "node:util";
import { verifyAudit } from "@/lib/server/audit/verify";
import { db } from "@/lib/server/db";
import { createToken } from "@/lib/server/team/tokens";
import { listWorkers } from "@/lib/server/team/workers";
import { inRoot } from "@/scripts/build/inputs";
import { build } from "@/scripts/build/parts";
import { cleanUp, tempFolder } from "@/tests/support/cleanup";
import { startCli } from "@/tests/support/process";
import { makeWorkspace } from "@/tests/support/workspace";
import { positive } from "./support/measure";
import { startDeployment } from "./team/deployment";
import { startBalancer } from "./team/network";
import { repeats, startWitness } from "./team/witness";

const { values } = parseArgs({
  options: { workers: { type: "string", default: "20" }, commands: { type: "string", default: "50" } },
});
const [workerCount, commandCount] = [positive("workers", values.workers), positive("commands", values.commands)];

/** Gives the keys that its commands wrote to its workspace. */
async function runMachine(name: string, url: string, token: string, witnessPort: number): Promise<string[]> {
  const workspace = makeWorkspace();
  const agent = [process.execPath, inRoot("bench/team/hosted-agent.mjs"), name, `${commandCount}`, `${witnessPort}`];
  const env = { HOME: tempFolder("home"), CAPER_RUNTIME: "local", CAPER_URL: url, CAPER_ENROLMENT_TOKEN: token };
  const { code, stderr } = await startCli(["enrol", "--", ...agent], {
    cwd: workspace.path,
    env: { ...env, CAPER_WORKER_NAME: name },
    input: "",
  }).done;
  if (code !== 0) {
    console.error(`${name} ended with ${code}:\n${stderr}`);
    process.exitCode = 1;
  }
  return workspace.exists("done.txt") ? workspace.read("done.txt").trim().split("\n") : [];
}

try {
  await build("cli", "supervisor", "helper", "sdk", "app");
  const { ports } = await startDeployment(2);
  const [front, witness] = [await startBalancer(ports), await startWitness()];
  const token = await createToken({ role: "enrolment" });
  const names = Array.from({ length: workerCount }, (_, index) => `m${index + 1}`);

  const start = Date.now();
  const written = await Promise.all(names.map((name) => runMachine(name, front.url, token, witness.port)));
  const since = (time: number): string => ((time - start) / 1000).toFixed(1);
  const end = Date.now();
  const workers = await db.worker.findMany();
  const lastReady = Math.max(start, ...workers.map(({ createdAt }) => createdAt.getTime()));
  const total = workerCount * commandCount;
  console.log(`${workers.length} workers had enrolled after ${since(lastReady)} s, and left after ${since(end)} s.`);
  console.log(`The witness saw ${witness.calls.length} of ${total} commands run.`);

  const violations = {
    "not committed": total - (await db.command.count({ where: { state: "committed" } })),
    "stored twice": Math.max(0, (await db.command.count()) - total),
    "never run": total - new Set(witness.calls).size,
    "run twice": repeats(witness.calls),
    "missing from a workspace": total - new Set(written.flat()).size,
    "applied twice": repeats(written.flat()),
    "sent to another's worker": (await db.command.findMany({ include: { worker: true, token: true } })).filter(
      ({ worker, token }) => worker.tokenId !== token?.parentId,
    ).length,
    "workers still listed": (await listWorkers()).length,
    "tokens still valid": await db.token.count({ where: { parentId: { not: null }, revokedAt: null } }),
    "audit chain faults": (await verifyAudit()).faults.length,
  };
  console.table(violations);
  if (Object.values(violations).some(Boolean)) process.exitCode = 1;
} finally {
  await cleanUp();
}
