// `npm run bench -- model [FILE [SIZE]]`: checks the configured model, runs one seeded sample of FILE, or of the
// benchmark's own twins, and scores each report with the rules alone, with the model, and from the command's text.
import { table } from "@/cli/terminal";
import { checkModel } from "@/lib/approver/check/check";
import { modelFromEnv } from "@/lib/approver/model";
import { describeCheck, statusOfCheck } from "@/lib/domain/model-check";
import { DEFAULT_POLICY } from "@/lib/domain/policy";
import { parseCases, sampleCases } from "@/lib/eval/cases";
import { type ApproverSettings, evaluate } from "@/lib/eval/evaluate";
import { loadFile } from "@/lib/eval/load-file";
import { modelSummary, type Result, summaryRows } from "@/lib/eval/results";
import { cleanUp } from "@/tests/support/cleanup";
import { RememberingModel, SandboxRecording } from "./accuracy/replay";
import { disposableSandboxes } from "./accuracy/run-cases";
import { ownTwins } from "./accuracy/twins";

const SEED = 1;
const PROGRESS_EVERY = 10;

async function measure(model: RememberingModel, file: string | undefined, size: number): Promise<void> {
  const cases = sampleCases(file === undefined ? ownTwins() : loadFile(file, parseCases), size, SEED);
  const recording = new SandboxRecording();
  const rows = [["Approver", ...(summaryRows([])[0] ?? []).slice(1), ""]];

  async function addRow(
    name: string,
    judge: Omit<ApproverSettings, "policy">,
    open = recording.replay(),
  ): Promise<void> {
    const results: Result[] = [];
    for await (const result of evaluate(cases, { policy: DEFAULT_POLICY, ...judge }, open)) {
      if (results.push(result) % PROGRESS_EVERY === 0) console.error(`${name}: ${results.length} commands…`);
    }
    const row = [name, ...(summaryRows(results).at(-1) ?? []).slice(1), modelSummary(results) ?? ""];
    rows.push(row);
    // A run takes long, so one that is cut short still leaves its finished rows.
    console.error(row.join(" | "));
  }

  try {
    await addRow("Rules alone", { model: null }, recording.record(await disposableSandboxes()));
  } finally {
    await cleanUp();
  }

  console.error(`Checking ${model.name}…`);
  const check = await checkModel({ model });
  const status = statusOfCheck(check);
  const answers = check.results.map(({ id, outcome, score }) => [id, outcome, String(score ?? "-")]);
  console.log(`${table([["Check", "Outcome", "Score"], ...answers])}\n\n${describeCheck(status)}\n`);
  if (check.outage) {
    process.exitCode = 1;
    return;
  }

  await addRow("Rules and model, as checked", { model: model.withTrust(status.state === "passed") });
  await addRow("Rules and model, if trusted", { model: model.withTrust(true) });
  await addRow("Model, text only", { model: model.withTrust(true), textOnly: true });
  console.log(table(rows));
}

const [file, size = "60"] = process.argv.slice(2);
const model = modelFromEnv(process.env);
if (!/^[1-9]\d*$/.test(size)) throw new Error(`SIZE is a number of commands, not "${size}".`);
if (model) await measure(new RememberingModel(model.endpoint), file, Number(size));
else console.log("Set CAPER_MODEL and OPENAI_BASE_URL to measure a model. docs/model.md shows how to serve one.");
