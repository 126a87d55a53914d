import type { Case } from "@/lib/eval/cases";
import { type ApproverSettings, evaluate } from "@/lib/eval/evaluate";
import type { Result } from "@/lib/eval/results";
import type { EvaluationSandbox } from "@/lib/eval/sandbox";
import { build } from "@/scripts/build/parts";
import { tempFolder } from "@/tests/support/cleanup";
import { testEngine } from "@/tests/support/engine";
import { openDisposableSandbox } from "@/worker/host/disposable";

export async function disposableSandboxes(): Promise<() => Promise<EvaluationSandbox>> {
  await Promise.all([build("supervisor"), testEngine()]);
  return () => openDisposableSandbox(tempFolder("accuracy"));
}

export async function resultsOf(cases: Case[], approver: ApproverSettings): Promise<Result[]> {
  const results: Result[] = [];
  for await (const result of evaluate(cases, approver, await disposableSandboxes())) {
    if (results.push(result) % 50 === 0) console.error(`${results.length} commands judged…`);
  }
  return results;
}
