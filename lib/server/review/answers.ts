import { answerLabel } from "@/lib/domain/review/answers";
import type { CommandView } from "@/lib/domain/review/command-view";
import type { AuditEvent, Command, Decision } from "@/lib/generated/prisma/client";
import { commentToAgent } from "../commands/command-object";
import { db } from "../db";

type Answered = Command & { decisions: Decision[] };

interface AnswerData {
  verdict?: string;
  scope?: string;
  reportHash?: string;
  to?: string;
  via?: string;
  approvers?: { name: string }[];
}

const dataOf = ({ data }: AuditEvent): AnswerData => JSON.parse(data);
const holdOf = ({ kind }: AuditEvent): "connection" | "report" =>
  kind.startsWith("network.") ? "connection" : "report";
const isDecision = (event: AuditEvent): boolean => event.kind.endsWith(".decision") && dataOf(event).to !== undefined;

/** What a row of a command's history is called, where it is a person's answer. */
export function answerTitle(event: AuditEvent): string | undefined {
  if (!/\.(decision|first_approval)$/.test(event.kind)) return undefined;
  if (!isDecision(event)) return "First approval";
  const { verdict, scope, via } = dataOf(event);
  return answerLabel({ hold: holdOf(event), verdict, scope }) + (via === "prompt" ? ", in the agent's prompt" : "");
}

function contains(told: string | null | undefined, comment: string): boolean {
  return `\n${told ?? ""}\n`.includes(`\n${comment}\n`);
}

/** Who gave the last answer that ended a hold, and which of the reviewers' words the agent is given. */
export async function viewAnswers(
  command: Answered,
  events: AuditEvent[],
): Promise<Pick<CommandView, "lastAnswer" | "comments">> {
  const decisions = command.decisions.toSorted((a, b) => a.createdAt.getTime() - b.createdAt.getTime());
  const event = events.findLast(isDecision);
  const last = event && dataOf(event);
  const agreeing = decisions.filter((it) => it.reportHash === last?.reportHash && it.verdict === last.verdict);
  const holds = decisions.some(({ hold }) => hold === "connection")
    ? await db.connectionHold.findMany({
        where: { commandId: command.id },
        select: { reportHash: true, comment: true },
      })
    : [];

  function isTold(decision: Decision, comment: string): boolean {
    if (decision.hold === "connection" && decision.verdict === "commit") {
      const hold = holds.find(({ reportHash }) => reportHash === decision.reportHash);
      const isDenied = decisions.some((it) => it.reportHash === decision.reportHash && it.verdict === "rollback");
      return !isDenied && contains(hold?.comment, comment);
    }
    return agreeing.includes(decision) && contains(commentToAgent(command), comment);
  }

  // Rows from before `via` do not list the approvals that counted, and all of them did.
  const namesFor = ({ actorName }: AuditEvent): string[] =>
    last?.via ? [...(last.approvers ?? []).map(({ name }) => name), actorName] : agreeing.map((it) => it.deciderName);
  return {
    lastAnswer: event
      ? {
          names: namesFor(event),
          hold: holdOf(event),
          verdict: last?.verdict === "commit" ? "commit" : "rollback",
          reportHash: last?.reportHash ?? "",
        }
      : null,
    comments: decisions.flatMap((decision) => {
      const { deciderName: name, comment } = decision;
      return comment ? [{ name, comment, answer: answerLabel(decision), isTold: isTold(decision, comment) }] : [];
    }),
  };
}
