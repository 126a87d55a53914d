import type { CommandObject, Submission } from "@/lib/domain/command";
import type { Policy } from "@/lib/domain/policy";
import type { PersonRole, Role } from "@/lib/domain/roles";
import type { RunInstruction } from "@/lib/domain/worker-protocol";
import { CONSOLE } from "@/lib/server/audit/append";
import { type Caller, callerForToken } from "@/lib/server/auth/caller";
import { db } from "@/lib/server/db";
import { newId } from "@/lib/server/ids";
import { savePolicy } from "@/lib/server/policies/save";
import { createToken } from "@/lib/server/team/tokens";
import { type Answer, Api } from "./api";
import { type Effects, ProtocolWorker } from "./protocol-worker";

export const HOLD_ALL = { thresholds: { hold: 0, rollback: 101 } };
export const ROLL_BACK_ALL = { thresholds: { hold: 0, rollback: 0 } };

export async function addPerson(role: PersonRole): Promise<{ id: string; email: string }> {
  const id = newId();
  return db.user.create({
    data: { id, name: `${role} ${id}`, email: `${id}@example.test`, role, emailVerified: true },
  });
}

export async function apiAs(url: string, role: Role, email?: string): Promise<Api> {
  return new Api(url, await createToken({ role, email }));
}

export async function callerAs(role: Role, email?: string): Promise<Caller> {
  return (await callerForToken(await createToken({ role, email }))) as Caller;
}

export async function auditKinds(commandId: string): Promise<string[]> {
  return (await db.auditEvent.findMany({ where: { commandId }, orderBy: { seq: "asc" } })).map(({ kind }) => kind);
}

/** A person with an agent, a worker and a workspace of their own, so that tests on one app stay apart. */
export class Developer {
  constructor(
    readonly email: string,
    readonly cwd: string,
    readonly agent: Api,
    readonly reviewer: Api,
    readonly worker: ProtocolWorker,
  ) {}

  submit(submission: Partial<Submission> = {}, wait = 0): Promise<Answer<CommandObject>> {
    return this.agent.post(`/commands?wait=${wait}`, { command: "make", cwd: this.cwd, ...submission });
  }

  async start(submission?: Partial<Submission>): Promise<RunInstruction> {
    await this.submit(submission);
    return this.worker.nextRun();
  }

  /** Runs a command up to its verdict, and carries that out unless it is a hold. */
  async run(effects?: Effects, submission?: Partial<Submission>): Promise<CommandObject> {
    const run = await this.start(submission);
    await this.worker.finish(run, effects);
    return this.read(run.id);
  }

  async read(id: string, wait = 0): Promise<CommandObject> {
    return (await this.agent.get(`/commands/${id}?wait=${wait}`)).body;
  }
}

export async function addDeveloper(url: string, policy?: Partial<Policy>): Promise<Developer> {
  const { id, email } = await addPerson("reviewer");
  const cwd = `/work/${id}`;
  if (policy) await savePolicy(CONSOLE, { workspace: cwd, yaml: JSON.stringify(policy) });
  const worker = new ProtocolWorker(await apiAs(url, "worker", email));
  await worker.register();
  return new Developer(email, cwd, await apiAs(url, "agent", email), await apiAs(url, "reviewer", email), worker);
}

export function decide(
  api: Api,
  { id, reportHash }: CommandObject,
  verdict: string,
  comment?: string,
): Promise<Answer<CommandObject>> {
  return api.post(`/commands/${id}/decision`, { verdict, reportHash, comment });
}
