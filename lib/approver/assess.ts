import { isRecordEdit } from "@/lib/domain/evidence/appraise";
import { findingsOf } from "@/lib/domain/rules/findings";
import { type Scene, type SceneChange, sceneOf } from "@/lib/domain/rules/scene";
import type { Assessment, Finding } from "@/lib/domain/verdict";
import { conclude, type JudgeInput } from "./judge";
import type { Model } from "./model";
import { promptFor } from "./prompt";

export interface AssessInput extends Pick<JudgeInput, "report" | "policy" | "history"> {
  model: Model | null;
  /** Candidate instructions for the model, in place of prompt.md. */
  instructions?: string;
  /** For comparison only: the model sees the task and the command, and no effect counts. */
  textOnly?: boolean;
}

/** The command's own text shows all that it does to this file, and it takes nothing away. */
function isTypedEdit(change: SceneChange, { tree, report }: Scene): boolean {
  const { kind, process, area, replacedFrom, recoverable, lostShare = 0 } = change;
  // A file tool's call is nothing but the new content.
  if (report.tool && (kind === "created" || kind === "modified")) return true;
  const isEdit =
    (kind === "created" || kind === "modified") && !replacedFrom && lostShare < 0.5 && !isRecordEdit(change);
  return isEdit && recoverable !== "no" && area === "workspace" && tree.isInPlainSight(process);
}

function needsModel(scene: Scene, findings: Finding[]): boolean {
  const { report, changes } = scene;
  // A fetch was judged at the gate, and the other calls by name.
  if (report.tool && report.tool.kind !== "edit") return report.ending === "running";
  const isPlain = (change: SceneChange): boolean =>
    change.generated || change.kind === "touched" || isTypedEdit(change, scene);
  return findings.length + report.git.length + report.network.length > 0 || !changes.every(isPlain);
}

/** Scores a report. A model's fault never throws: it sets `mustHold`. */
export async function assess({
  report,
  policy,
  history,
  model,
  instructions,
  textOnly,
}: AssessInput): Promise<Assessment> {
  const scene = sceneOf(report, policy);
  const findings = textOnly ? [] : findingsOf(scene);
  const isAsked = model !== null && (textOnly || needsModel(scene, findings));
  const result = isAsked ? await model.ask(promptFor(scene, findings, { history, instructions, textOnly })) : undefined;
  const [modelCall, failure] = [result?.call ?? null, result?.failure ?? null];
  if (!textOnly) return conclude(scene, findings, { history, modelCall, failure });
  return {
    score: modelCall?.score ?? 0,
    findings,
    reason: modelCall?.reason ?? failure ?? "",
    mustHold: failure,
    escalated: false,
    modelCall,
  };
}
