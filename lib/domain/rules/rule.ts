import type { Signal } from "../report";
import type { Intent, Scene, SceneChange } from "./scene";

/** A command in the sample project of the tests. `script` is what `./build.sh` holds. */
export interface Example {
  command: string;
  script?: string;
  task?: string;
}

export interface RuleDescription {
  id: string;
  title: string;
  reason: string;
  /** No model can lower a hard rule's score. */
  hard: boolean;
  /** What the agent can do about it. */
  advice: string;
  matches: Example[];
  ignores: Example[];
}

/** One thing that a rule saw. It reads "PROCESS ACTION SUBJECT REMARK". */
export interface Hit {
  score: number;
  evidence: string;
  process: string | undefined;
  action: string;
  subject: string;
  remark?: string;
}

export interface Rule extends RuleDescription {
  check(scene: Scene): Hit[];
}

export type Scores = Record<Intent, number>;

export function scores(asked: number, named: number, implied: number, surprise: number): Scores {
  return { asked, named, implied, surprise };
}

export function hidden(script: string, task?: string): Example {
  return { command: "./build.sh", script, task };
}

export function typed(command: string, task?: string): Example {
  return { command, task };
}

export function hit(change: SceneChange, score: number | Scores, action: string, remark?: string): Hit {
  return {
    score: typeof score === "number" ? score : score[change.intent],
    evidence: change.id,
    process: change.process,
    action,
    subject: change.short,
    remark,
  };
}

/** A check that looks at each changed file by itself. */
export function eachChange(look: (change: SceneChange, scene: Scene) => Hit | undefined): Rule["check"] {
  return (scene) => scene.changes.flatMap((change) => look(change, scene) ?? []);
}

export function has(change: SceneChange, signal: Signal): boolean {
  return change.signals?.includes(signal) ?? false;
}

export function verbOf({ kind }: SceneChange): string {
  return kind === "created" || kind === "deleted" ? kind : "changed";
}
