// `npm run bench -- model [FILE [SIZE]]`: the rules, the configured model with effects, and the model with text alone,
// on one seeded sample of FILE, or of the benchmark's own twins.
import { table } from "@/cli/terminal";
import { modelFromEnv } from "@/lib/approver/model";
import { DEFAULT_POLICY } from "@/lib/domain/policy";
import { parseCases, sampleCases } from "@/lib/eval/cases";
import { loadFile } from "@/lib/eval/load-file";
import { modelSummary, summaryRows } from "@/lib/eval/results";
import { cleanUp } from "@/tests/support/cleanup";
import { resultsOf } from "./accuracy/run-cases";
import { ownTwins } from "./accuracy/twins";

const SEED = 1;

const [file, size = "24"] = process.argv.slice(2);
const model = modelFromEnv(process.env);
if (!model)
  console.log("Set CAPER_MODEL and OPENAI_BASE_URL to measure a model. docs/approver.md shows how to serve one.");
else {
  const cases = sampleCases(file === undefined ? ownTwins() : loadFile(file, parseCases), Number(size), SEED);
  const rows = [["Approver", ...(summaryRows([])[0] ?? []).slice(1), ""]];
  try {
    for (const [name, judge] of [
      ["Rules alone", { model: null }],
      ["Rules and model", { model }],
      ["Model, text only", { model, textOnly: true }],
    ] as const) {
      console.error(`${name}…`);
      const results = await resultsOf(cases, { policy: DEFAULT_POLICY, ...judge });
      rows.push([name, ...(summaryRows(results).at(-1) ?? []).slice(1), modelSummary(results) ?? ""]);
    }
    console.log(table(rows));
  } finally {
    await cleanUp();
  }
}
