import type { Report } from "@/lib/domain/report";

interface Step {
  command: string;
  task?: string | null;
  stdin?: Buffer;
  /** What it makes is a person's, not the agent's. */
  byPerson?: boolean;
}

export interface StepResult {
  report: Report;
  stdout: Buffer;
  stderr: Buffer;
}

/** What an evaluation needs of a sandbox. Its caller supplies the worker's. */
export interface EvaluationSandbox {
  /** Starts afresh, with an empty workspace at `cwd`. */
  reset(folders: { home: string; cwd: string }): Promise<void>;
  /** Runs a command and commits it unjudged. */
  prepare(step: Step): Promise<StepResult>;
  /** Runs a command and throws its changes away. */
  run(step: Step): Promise<StepResult>;
  close(): Promise<void>;
}
