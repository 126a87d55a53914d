import clsx from "clsx";
import { Check, CircleDashed, CircleX, LoaderCircle, type LucideIcon, Pause, RotateCcw, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import type { State } from "@/lib/domain/states";
import type { Verdict } from "@/lib/domain/verdict";
import { Badge } from "./badge";
import type { Tone } from "./tone";

interface Look {
  label: string;
  tone: Tone;
  icon: LucideIcon;
}

export const STATE_LOOK: Record<State, Look> = {
  queued: { label: "Queued", tone: "neutral", icon: CircleDashed },
  running: { label: "Running", tone: "accent", icon: LoaderCircle },
  scoring: { label: "Scoring", tone: "accent", icon: LoaderCircle },
  held: { label: "Held", tone: "warn", icon: Pause },
  committing: { label: "Committing", tone: "accent", icon: LoaderCircle },
  committed: { label: "Committed", tone: "ok", icon: Check },
  rolling_back: { label: "Rolling back", tone: "accent", icon: LoaderCircle },
  rolled_back: { label: "Rolled back", tone: "danger", icon: RotateCcw },
  failed: { label: "Failed", tone: "neutral", icon: CircleX },
  undoing: { label: "Undoing", tone: "accent", icon: LoaderCircle },
  undone: { label: "Undone", tone: "neutral", icon: Undo2 },
};

export const VERDICT_LOOK: Record<Verdict, Look> = {
  commit: { ...STATE_LOOK.committed, label: "Commit" },
  hold: { ...STATE_LOOK.held, label: "Hold" },
  rollback: { ...STATE_LOOK.rolled_back, label: "Roll back" },
};

function LookBadge({ label, tone, icon: Icon }: Look): ReactNode {
  return (
    <Badge tone={tone}>
      <Icon
        className={clsx(Icon === LoaderCircle && "motion-safe:animate-spin", Icon === Pause && "fill-current stroke-0")}
      />
      {label}
    </Badge>
  );
}

export function StateBadge({ state }: { state: State }): ReactNode {
  return <LookBadge {...STATE_LOOK[state]} />;
}

export function VerdictBadge({ verdict }: { verdict: Verdict }): ReactNode {
  return <LookBadge {...VERDICT_LOOK[verdict]} />;
}
