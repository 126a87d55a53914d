import { randomUUID } from "node:crypto";
import { REPORT_VERSION, type Report } from "@/lib/domain/report";
import {
  BOOT_ID_HEADER,
  type Instruction,
  instructionKey,
  type Outcome,
  type Poll,
  PROTOCOL_VERSION,
  type ReportUpload,
  type RunInstruction,
  WORKER_ID_HEADER,
} from "@/lib/domain/worker-protocol";
import type { Answer, Api } from "./api";

export type Effects = Partial<Report> & { output?: string | Buffer };

function uploadFor(run: RunInstruction, { output = "", ...effects }: Effects = {}): ReportUpload {
  const stream = { bytes: 0, keptBytes: 0, sha256: "" };
  const { command, task, cwd } = run;
  const report: Report = {
    ...{ version: REPORT_VERSION, command, task, workspace: cwd, home: "/home/dev", cwd, finalCwd: cwd },
    ...{ ending: "exited", exitCode: 0, durationMs: 1, stdout: stream, stderr: stream, masked: 0 },
    ...{ files: [], folds: [], relocations: [], processes: [], secrets: [], git: [], network: [], environment: [] },
    ...{ conflicts: [], notes: [], cuts: [], gaps: [] },
    ...effects,
  };
  return { report: JSON.stringify(report), stdoutBase64: Buffer.from(output).toString("base64"), stderrBase64: "" };
}

/** A script made the file, so a model is shown it. */
export function created(path: string, diff = "@@ -0,0 +1 @@\n+x\n"): Effects {
  const after = { type: "file", mode: 0o644, uid: 1000, gid: 1000, size: 2 } as const;
  return {
    processes: [
      { id: "p1", pid: 2, executable: "/usr/bin/bash", args: ["bash", "-c", "sh make.sh"], isInstalled: true },
      { id: "p2", parent: "p1", pid: 2, executable: "/usr/bin/sh", args: ["sh", "make.sh"], isInstalled: true },
    ],
    files: [{ id: "f1", path, area: "workspace", kind: "created", after, diff, process: "p2" }],
  };
}

/** Speaks the worker's side of the protocol one call at a time, and runs nothing. */
export class ProtocolWorker {
  readonly active = new Set<string>();
  api: Api;

  constructor(
    api: Api,
    readonly machine = "machine",
  ) {
    this.api = api.with({ [WORKER_ID_HEADER]: machine, [BOOT_ID_HEADER]: randomUUID() });
  }

  register(protocol: number = PROTOCOL_VERSION): Promise<Answer<{ id: string }>> {
    const registration = { protocol, machine: this.machine, version: "test", runtime: "local", registries: [] };
    return this.api.post("/worker/register", registration);
  }

  async poll(options: Partial<Poll> = {}, signal?: AbortSignal): Promise<Instruction[]> {
    const poll = { active: [...this.active], capacity: 8, waitSeconds: 0, ...options };
    const instructions = await this.call("/poll", poll, signal);
    for (const instruction of instructions) this.active.add(instructionKey(instruction));
    return instructions;
  }

  /** Waits for one instruction. */
  async next(): Promise<Instruction> {
    for (;;) {
      const [instruction] = await this.poll({ capacity: 2, waitSeconds: 30 });
      if (instruction) return instruction;
    }
  }

  async nextRun(): Promise<RunInstruction> {
    const instruction = await this.next();
    if (instruction.kind !== "run") throw new Error(`Expected a run, got a ${instruction.kind}.`);
    return instruction;
  }

  report(run: RunInstruction, effects?: Effects): Promise<Instruction[]> {
    return this.call(`/commands/${run.id}/report`, uploadFor(run, effects));
  }

  progress(run: RunInstruction, effects?: Effects): Promise<Instruction[]> {
    return this.call(`/commands/${run.id}/progress`, uploadFor(run, { ending: "running", ...effects }));
  }

  async outcome(id: string, outcome: Outcome): Promise<void> {
    await this.call(`/commands/${id}/outcome`, outcome);
    for (const key of this.active) if (key.endsWith(id)) this.active.delete(key);
  }

  /** Reports, and carries out the verdict if it comes at once. */
  async finish(run: RunInstruction, effects?: Effects): Promise<void> {
    const [verdict] = await this.report(run, effects);
    if (verdict) await this.obey(verdict);
  }

  obey({ id, kind }: Instruction): Promise<void> {
    return this.outcome(id, { kind: kind === "commit" ? "committed" : kind === "undo" ? "undone" : "rolled_back" });
  }

  private async call(path: string, body: unknown, signal?: AbortSignal): Promise<Instruction[]> {
    const answer = await this.api.post<{ instructions?: Instruction[] }>(`/worker${path}`, body, signal);
    if (answer.status !== 200) throw new Error(`${answer.body.code}: ${answer.body.detail}`);
    return answer.body.instructions ?? [];
  }
}
