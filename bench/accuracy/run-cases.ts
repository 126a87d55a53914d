import type { Case } from "@/lib/eval/cases";
import { type ApproverSettings, evaluate } from "@/lib/eval/evaluate";
import type { Result } from "@/lib/eval/results";
import { build } from "@/scripts/build/parts";
import { tempFolder } from "@/tests/support/cleanup";
import { testEngine } from "@/tests/support/engine";
import { openDisposableSandbox } from "@/worker/host/disposable";

export async function resultsOf(cases: Case[], approver: ApproverSettings): Promise<Result[]> {
  await Promise.all([build("supervisor"), testEngine()]);
  const results: Result[] = [];
  for await (const result of evaluate(cases, approver, () => openDisposableSandbox(tempFolder("accuracy")))) {
    if (results.push(result) % 50 === 0) console.error(`${results.length} commands judged…`);
  }
  return results;
}
