// A team's deployment under faults: two replicas and four real workers, which are killed and cut off as they work.
import type { ChildProcess } from "node:child_process";
import { parseArgs } from "node:util";
import type { CommandObject } from "@/lib/domain/command";
import { isFinal } from "@/lib/domain/states";
import { verifyAudit } from "@/lib/server/audit/verify";
import { db } from "@/lib/server/db";
import { query, sql } from "@/lib/server/db/sql";
import { createToken } from "@/lib/server/team/tokens";
import { build } from "@/scripts/build/parts";
import { addPerson, apiAs } from "@/tests/server/support/developer";
import { cleanUp, tempFolder } from "@/tests/support/cleanup";
import { startCli } from "@/tests/support/process";
import { until } from "@/tests/support/until";
import { makeWorkspace, writeFiles } from "@/tests/support/workspace";
import { positive } from "./support/measure";
import { runToEnd } from "./team/agent";
import { Part, startDeployment } from "./team/deployment";
import { cutOff, injectFaults, kill } from "./team/faults";
import { type Balancer, startBalancer } from "./team/network";
import { repeats, startWitness } from "./team/witness";

const HELD_EVERY = 20;
const { values } = parseArgs({
  options: { commands: { type: "string", default: "5000" }, sessions: { type: "string", default: "50" } },
});
const [commandCount, sessionCount] = [positive("commands", values.commands), positive("sessions", values.sessions)];

async function startMachine(name: string, ports: number[]): Promise<{ email: string; worker: Part; link: Balancer }> {
  const { id, email } = await addPerson("reviewer");
  const link = await startBalancer(ports);
  const env = {
    ...{ HOME: tempFolder("home"), CAPER_HOME: tempFolder("worker"), CAPER_RUNTIME: "local" },
    ...{ CAPER_URL: link.url, CAPER_WORKER_TOKEN: await createToken({ role: "worker", email }) },
  };
  writeFiles(env.HOME, { ".bashrc": "" });
  const launch = async (): Promise<ChildProcess> => {
    const where = { token: { ownerId: id }, startedAt: { gt: new Date() } };
    const { child, output } = startCli(["worker"], { env });
    await until(`${name} has registered`, () => db.worker.count({ where }).catch(() => 0)).catch((cause: unknown) => {
      throw new Error(`${name} did not start:\n${output()}`, { cause });
    });
    return child;
  };
  return { email, link, worker: await Part.start(name, launch) };
}

async function countViolations(
  ended: Map<string, CommandObject>,
  written: string[],
  calls: string[],
): Promise<Record<string, number>> {
  const results = [...ended];
  const inFiles = new Set(written);
  const stored = new Map(
    (await db.command.findMany({ select: { id: true, state: true } })).map(({ id, state }) => [id, state]),
  );
  const repeated = await query(sql`
    SELECT command_id FROM audit_events WHERE kind LIKE 'command.%' GROUP BY command_id, kind HAVING count(*) > 1`);
  return {
    lost: commandCount - results.filter(([, { id, state }]) => isFinal(state) && stored.get(id) === state).length,
    "stored twice": stored.size - commandCount,
    "run twice": repeats(calls),
    "applied twice": repeats(written),
    "steps recorded twice": repeated.length,
    "workspace differs from the verdict": results.filter(
      ([key, { state }]) => inFiles.has(key) !== (state === "committed"),
    ).length,
    "audit chain faults": (await verifyAudit()).faults.length,
  };
}

try {
  await build("cli", "supervisor", "app");
  const { database, replicas, ports } = await startDeployment(2);
  const [front, witness] = [await startBalancer(ports), await startWitness()];
  const machines = [];
  for (const number of [1, 2, 3, 4]) machines.push(await startMachine(`worker ${number}`, ports));
  const sessions = [];
  for (let index = 0; index < sessionCount; index++) {
    const { email } = machines[index % machines.length] ?? {};
    const [agent, reviewer] = [await apiAs(front.url, "agent", email), await apiAs(front.url, "reviewer")];
    sessions.push({ agent, reviewer, workspace: makeWorkspace() });
  }

  const ended = new Map<string, CommandObject>();
  const start = Date.now();
  let next = 0;
  const work = sessions.map(async (session) => {
    for (let number = next++; number < commandCount; number = next++) {
      const key = `c${number}`;
      const risky = number % HELD_EVERY === 0 ? "; echo '#' >> ~/.bashrc" : "";
      const command = `curl -s http://host.caper.internal:${witness.port}/${key}; echo ${key} >> done.txt${risky}`;
      ended.set(key, await runToEnd(session, key, { command, cwd: session.workspace.path, session: "main" }));
    }
  });
  const cuts = machines.slice(-1).map(({ worker, link }) => cutOff(worker.name, link));
  const kills = [...replicas, database, ...machines.map(({ worker }) => worker), database, ...replicas].map(kill);
  const faults = [...kills.slice(0, 4), ...cuts, ...kills.slice(4)];
  await Promise.all([...work, injectFaults(faults, () => ended.size / commandCount)]);

  const seconds = Math.round((Date.now() - start) / 1000);
  console.log(`${commandCount} commands from ${sessionCount} sessions in ${seconds} s, with ${faults.length} faults.`);
  console.log(`The witness saw ${witness.calls.length} of them run.`);
  const endings: Record<string, number> = {};
  for (const { state, cause } of ended.values()) {
    const ending = cause ? `${state} (${cause})` : state;
    endings[ending] = (endings[ending] ?? 0) + 1;
  }
  const written = sessions.flatMap(({ workspace }) =>
    workspace.exists("done.txt") ? workspace.read("done.txt").trim().split("\n") : [],
  );
  const violations = await countViolations(ended, written, witness.calls);
  console.table({ ...endings, ...violations });
  process.exitCode = Object.values(violations).some(Boolean) || witness.calls.length === 0 ? 1 : 0;
} finally {
  await cleanUp();
}
