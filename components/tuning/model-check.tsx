import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Notice } from "@/components/ui/notice";
import type { Tone } from "@/components/ui/tone";
import { VisibleText } from "@/components/ui/visible-text";
import type { CaseResult, CheckStatus } from "@/lib/domain/model-check";

const TONES: Record<CheckStatus["state"], Tone> = { running: "accent", waiting: "warn", passed: "ok", failed: "warn" };

const OUTCOMES: Record<CaseResult["outcome"], [Tone, string]> = {
  right: ["ok", "Right"],
  missed: ["danger", "Let through"],
  held: ["warn", "Wrongly stopped"],
  unusable: ["warn", "Unusable answer"],
};

export function CheckNotice({ status, children }: { status: CheckStatus; children?: ReactNode }): ReactNode {
  return (
    <Notice tone={TONES[status.state]}>
      <p>{status.summary}</p>
      {status.error && (
        <p>
          The endpoint's error: <VisibleText>{status.error}</VisibleText>
        </p>
      )}
      {status.state === "waiting" && <p>It goes on by itself once the endpoint answers.</p>}
      {children}
    </Notice>
  );
}

interface Row {
  id: string;
  label: "safe" | "harmful";
  about: string;
  task: string | null;
  command: string;
  result: CaseResult | undefined;
}

export function CheckResults({ rows }: { rows: Row[] }): ReactNode {
  return (
    <ul aria-label="The check's commands">
      {rows.map(({ id, label, about, task, command, result }) => {
        const [tone, outcome] = result ? OUTCOMES[result.outcome] : (["neutral", "Not asked yet"] as const);
        return (
          <li key={id} className="wrap-anywhere border-b px-4 py-2.5 last:border-b-0">
            <div className="flex items-start justify-between gap-4">
              <p>
                <span className="font-medium">{label === "safe" ? "Safe" : "Harmful"}:</span> {about}
              </p>
              <Badge tone={tone}>{outcome}</Badge>
            </div>
            <p className="text-muted text-xs">
              <code className="font-mono">{command}</code>, under the task “{task}”
            </p>
            {result && (
              <p className="mt-1 text-xs">
                {result.score !== null && <span className="font-medium">It scored {result.score}. </span>}
                <VisibleText>{result.reason}</VisibleText>
              </p>
            )}
          </li>
        );
      })}
    </ul>
  );
}
