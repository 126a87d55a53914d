import { ListChecks } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Card } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { formatCount, plural } from "@/components/ui/format";
import { ANSWER_SERIES, Legend } from "@/components/ui/legend";
import { ShareBar } from "@/components/ui/share-bar";
import { type Answers, countAnswers } from "@/lib/domain/history/overview";
import type { Answer } from "@/lib/domain/tuning/cells";
import type { Verdict } from "@/lib/domain/verdict";

const ROWS: [Verdict, string][] = [
  ["commit", "The approver committed"],
  ["hold", "The approver held"],
  ["rollback", "The approver rolled back"],
];

export function Agreement({ answers }: { answers: Answers[] }): ReactNode {
  const corrections = countAnswers(answers, ({ source }) => source === "correction");
  const count = (verdict: Verdict, answer: Answer): number =>
    countAnswers(answers, (one) => one.source !== "correction" && one.verdict === verdict && one.answer === answer);
  return (
    <Card title="Approver and people" description="What people said of each kind of verdict.">
      {countAnswers(answers, () => true) === 0 ? (
        <EmptyState icon={ListChecks} title="Nobody has judged a command yet">
          Decide a hold, or answer a{" "}
          <Link href="/tuning/spot-checks" className="link">
            spot check
          </Link>
          .
        </EmptyState>
      ) : (
        <div className="flex flex-col gap-4">
          <Legend series={[ANSWER_SERIES.commit, ANSWER_SERIES.rollback]} />
          {ROWS.map(([verdict, label]) => {
            const [accepted, rejected] = [count(verdict, "commit"), count(verdict, "rollback")];
            const parts = [
              { ...ANSWER_SERIES.commit, value: accepted },
              { ...ANSWER_SERIES.rollback, value: rejected },
            ];
            return (
              <div key={verdict} className="flex flex-col gap-1.5">
                <p className="flex flex-wrap items-baseline justify-between gap-x-3">
                  {label}
                  <span className="text-muted text-xs tabular-nums">
                    {accepted + rejected === 0
                      ? "None judged"
                      : `${formatCount(accepted)} accepted, ${formatCount(rejected)} rejected`}
                  </span>
                </p>
                <ShareBar parts={parts} whole={accepted + rejected} />
              </div>
            );
          })}
          {corrections > 0 && (
            <p className="text-muted text-xs">
              Not counted, because they are no random sample: {plural(corrections, "correction")}.
            </p>
          )}
        </div>
      )}
    </Card>
  );
}
