"use server";

import { type Decision, decisionSchema } from "@/lib/domain/command";
import type { ActionResult } from "@/lib/domain/common/action-result";
import type { DecisionOutcome } from "@/lib/domain/review/command-view";
import { cancelCommand } from "@/lib/server/commands/cancel";
import { requestUndo } from "@/lib/server/commands/undo";
import { attemptAs, changeAs } from "@/lib/server/http/server-action";
import { parseOrRefuse } from "@/lib/server/problem";
import { answerHold } from "@/lib/server/review/answer-hold";

export async function decide(id: string, decision: Decision): Promise<ActionResult<DecisionOutcome>> {
  return attemptAs("decide", (viewer) => answerHold(viewer, id, parseOrRefuse(decisionSchema, decision)));
}

export async function undo(id: string): Promise<ActionResult<void>> {
  return changeAs("undo", async (viewer) => {
    await requestUndo(viewer, id);
  });
}

export async function cancel(id: string): Promise<ActionResult<void>> {
  return attemptAs("decide", (viewer) => cancelCommand(viewer, id));
}
