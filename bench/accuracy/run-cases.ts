import type { Case } from "@/lib/eval/cases";
import { evaluate, type Judge } from "@/lib/eval/evaluate";
import type { Result } from "@/lib/eval/results";
import { build } from "@/scripts/build/parts";
import { tempFolder } from "@/tests/support/cleanup";
import { testEngine } from "@/tests/support/engine";
import { openDisposableSandbox } from "@/worker/disposable";

export async function resultsOf(cases: Case[], judge: Judge): Promise<Result[]> {
  await Promise.all([build("supervisor"), testEngine()]);
  const results: Result[] = [];
  for await (const result of evaluate(cases, judge, () => openDisposableSandbox(tempFolder("accuracy")))) {
    if (results.push(result) % 50 === 0) console.error(`${results.length} commands judged…`);
  }
  return results;
}
