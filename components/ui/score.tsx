import clsx from "clsx";
import type { ReactNode } from "react";
import type { Thresholds } from "@/lib/domain/verdict";
import { verdictFor } from "@/lib/domain/verdict-for";
import { VERDICT_LOOK } from "./state-badge";
import { TONE_SURFACE, TONE_TEXT, type Tone } from "./tone";

export function scoreTone(score: number | null, thresholds: Thresholds | undefined): Tone {
  if (score === null || !thresholds) return "neutral";
  return VERDICT_LOOK[verdictFor({ score, mustHold: null, escalated: false }, thresholds)].tone;
}

interface ScoreProps {
  score: number | null;
  thresholds?: Thresholds;
  tone?: Tone;
}

/** A score, coloured by its band when thresholds are given. */
export function Score({ score, thresholds, tone = scoreTone(score, thresholds) }: ScoreProps): ReactNode {
  return (
    <span
      className={clsx(
        "relative inline-flex h-5 w-8 shrink-0 items-center justify-center rounded border font-medium font-mono text-xs",
        TONE_SURFACE[tone],
        TONE_TEXT[tone],
      )}
    >
      <span className="sr-only">{score === null ? "No score" : "Score "}</span>
      {score ?? <span aria-hidden>–</span>}
    </span>
  );
}
