import { readData } from "@/lib/domain/history/audit-kinds";
import { answersHold, isFirstApproval } from "@/lib/domain/history/outcome";
import type { Decision, Label } from "@/lib/generated/prisma/client";
import type { Step } from "./stored-commands";

type Answer = Omit<Step, "data"> & { data: Record<string, unknown> };

function isAbout(decision: Decision, { data, deciderId }: Answer): boolean {
  return data.reportHash === decision.reportHash && (data.deciderId ?? deciderId) === decision.deciderId;
}

function says(answer: Answer, { deciderName, hold, verdict, scope, comment }: Decision): boolean {
  const { kind, actorName, reason, data } = answer;
  return (
    actorName === deciderName &&
    reason === comment &&
    hold === (kind.startsWith("network.") ? "connection" : "report") &&
    verdict === (isFirstApproval(answer) ? "commit" : data.verdict) &&
    (verdict !== "commit" || scope === (data.chosenScope ?? data.scope ?? null))
  );
}

/** Each stored decision is its person's last answer in the chain, and no answer in the chain lacks one. */
export function decisionsMatch(decisions: Decision[], events: Step[]): boolean {
  const answers = events.filter(({ kind }) => answersHold(kind)).map((one) => ({ ...one, data: readData(one.data) }));
  const isRecorded = (decision: Decision): boolean => {
    const about = answers.filter((answer) => isAbout(decision, answer));
    const last = about.at(-1);
    // In version 0.1.0, whose rows name no decider, an answer without a comment kept the person's earlier one.
    const reason = about.findLast((one) => one.data.deciderId || one.reason !== null)?.reason ?? null;
    return last !== undefined && says({ ...last, reason }, decision);
  };
  return decisions.every(isRecorded) && answers.every((answer) => decisions.some((one) => isAbout(one, answer)));
}

export function labelMatches(label: Label | null, events: Step[]): boolean {
  const last = events.findLast(({ kind }) => kind.startsWith("label."));
  if (!label || !last) return !label && !last;
  return (
    label.answer === readData(last.data).verdict && label.note === last.reason && label.authorName === last.actorName
  );
}
