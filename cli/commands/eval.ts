import { CHECK_CASES } from "@/lib/approver/check/cases";
import { checkModel } from "@/lib/approver/check/check";
import { type Model, modelFromEnv } from "@/lib/approver/model";
import { describeCheck, statusOfCheck } from "@/lib/domain/model-check";
import { policyFromYaml } from "@/lib/domain/policies/yaml";
import { DEFAULT_POLICY } from "@/lib/domain/policy";
import { parseCases, sampleCases } from "@/lib/eval/cases";
import { evaluate } from "@/lib/eval/evaluate";
import { loadFile } from "@/lib/eval/load-file";
import type { Result } from "@/lib/eval/results";
import { caperHome } from "@/lib/machine/home";
import { openDisposableSandbox } from "@/worker/host/disposable";
import { evaluationSummary } from "../display/evaluation-summary";
import { print, tell } from "../terminal";
import type { Arguments } from "../usage/arguments";

const PROGRESS_EVERY_MS = 10_000;
const INTERRUPTED = 130;

function wholeNumber(flag: string, text: string, least: number): number {
  if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
  throw new Error(`${flag} takes a whole number from ${least}, not "${text}".`);
}

function progressReporter(total: number, sharesTerminal: boolean): (done: number) => void {
  let last = Date.now();
  return (done) => {
    if (process.stderr.isTTY && !sharesTerminal)
      process.stderr.write(`\r\x1b[K${done < total ? `caper: ${done} of ${total} commands` : ""}`);
    else if (done === total || Date.now() - last >= PROGRESS_EVERY_MS) {
      last = Date.now();
      tell(`${done} of ${total} commands`);
    }
  };
}

/** The model with the trust that the app would give it. */
async function checked(model: Model, signal: AbortSignal): Promise<Model> {
  tell(`checking ${model.name} on ${CHECK_CASES.length} built-in commands`);
  const status = statusOfCheck(await checkModel({ model }, signal));
  if (!signal.aborted) tell(describeCheck(status));
  return model.withTrust(status.state === "passed");
}

export async function main({ values, positionals }: Arguments<"eval">): Promise<number> {
  const [file] = positionals;
  if (!file || positionals.length > 1) throw new Error("Give one file of cases: `caper eval cases.jsonl`.");
  const seed = wholeNumber("--seed", values.seed, 0);
  const all = loadFile(file, parseCases);
  const cases = values.sample === undefined ? all : sampleCases(all, wholeNumber("--sample", values.sample, 1), seed);
  const policy = values.policy === undefined ? DEFAULT_POLICY : loadFile(values.policy, policyFromYaml);
  const configured = modelFromEnv(process.env);
  const textOnly = values["text-only"];
  if (textOnly && !configured)
    throw new Error("--text-only needs a model, since the rules look only at effects. Set CAPER_MODEL.");

  const interruption = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interruption.abort());
  // Text alone has no rules' score to lower, so there the check would decide nothing.
  const model = configured && !textOnly ? await checked(configured, interruption.signal) : configured;
  const total = cases.reduce((sum, { commands }) => sum + commands.length, 0);
  tell(
    `judging ${total} commands with ${model ? `${model.name}, ${textOnly ? "from their text alone" : "and the rules"}` : "the rules alone"}`,
  );
  const showProgress = progressReporter(total, values.json === true && process.stdout.isTTY);
  const results: Result[] = [];
  for await (const result of evaluate(
    cases,
    { policy, model, textOnly },
    () => openDisposableSandbox(caperHome(), tell),
    interruption.signal,
  )) {
    if (values.json) print(JSON.stringify(result));
    showProgress(results.push({ ...result, stdout: "" }));
  }
  if (!values.json) print(evaluationSummary(results));
  if (!interruption.signal.aborted) return 0;
  tell(`interrupted after ${results.length} of ${total} commands`);
  return INTERRUPTED;
}
