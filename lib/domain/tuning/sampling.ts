import { createHash } from "node:crypto";
import type { Verdict } from "../verdict";
import type { Answer, Cell } from "./cells";

interface ScoredCommand {
  commandId: string;
  verdict: Verdict;
  observeOnly: boolean;
  /** Of the policy version that gave the verdict. */
  spotCheckRate: number;
  /** What people decided while it was held. */
  decided: Answer | null;
  /** What someone said of it afterwards. */
  labelled: Answer | null;
}

/** The same number for a command every time, spread evenly from 0 to 1. */
function lotOf(commandId: string): number {
  return createHash("sha256").update(commandId).digest().readUInt32BE() / 2 ** 32;
}

function chanceOfSpotCheck({ verdict, observeOnly, spotCheckRate }: ScoredCommand): number {
  if (verdict !== "hold") return spotCheckRate;
  // In observe-only mode nobody decides the would-be holds, and they are the labels that tuning needs most.
  return observeOnly && spotCheckRate > 0 ? 1 : 0;
}

export function labelOf(
  command: ScoredCommand,
): Pick<Cell, "answer" | "source" | "sampleRate"> & { awaitsCheck: boolean } {
  const chance = chanceOfSpotCheck(command);
  const drawn = lotOf(command.commandId) < chance;
  const answer = command.labelled ?? command.decided;
  if (answer === null) return { answer, source: null, sampleRate: 1, awaitsCheck: drawn };
  if (drawn) return { answer, source: "spot_check", sampleRate: chance, awaitsCheck: false };
  return { answer, source: command.decided ? "review" : "correction", sampleRate: 1, awaitsCheck: false };
}

export function asAnswer(verdict: string | null | undefined): Answer | null {
  return verdict === "commit" || verdict === "rollback" ? verdict : null;
}
