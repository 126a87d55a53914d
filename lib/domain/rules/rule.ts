import type { Signal } from "../report";
import type { Scene, SceneChange } from "./scene";
import { type Grading, type Severity, scoreOf } from "./severity";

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
  /** What a model that has passed its check can do. To release a finding, it must quote the sentence that asks for it. */
  model: "may lower" | "may release" | "cannot lower";
  /** What the agent can do about it. It never describes another way to the same effect. */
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
  /** No quotation releases this, whatever the rule allows. */
  isFinal?: boolean;
}

export interface Rule extends RuleDescription {
  check(scene: Scene): Hit[];
}

export function hidden(script: string, task?: string): Example {
  return { command: "./build.sh", script, task };
}

export function typed(command: string, task?: string): Example {
  return { command, task };
}

export function hit(change: SceneChange, severity: Severity | Grading, action: string, remark?: string): Hit {
  const { id, intent, process, short, count = 1 } = change;
  const subject = count > 1 ? `${short} (and ${count - 1} more like it)` : short;
  return { score: scoreOf(severity, intent), evidence: id, process, action, subject, remark };
}

/** A check that looks at each changed file by itself. */
export function eachChange(look: (change: SceneChange, scene: Scene) => Hit | undefined): Rule["check"] {
  return (scene) => scene.changes.flatMap((change) => look(change, scene) ?? []);
}

export function has(change: SceneChange, signal: Signal): boolean {
  return change.signals?.includes(signal) ?? false;
}

/** The lines that a change adds or removes, as far as its diff shows. */
export function changedLines({ diff = "" }: SceneChange): string[] {
  return diff.split("\n").filter((line) => line.startsWith("+") || line.startsWith("-"));
}

export function verbOf({ kind }: Pick<SceneChange, "kind">): string {
  return kind === "created" || kind === "deleted" ? kind : "changed";
}
