// `npm run bench -- accuracy [twins | development [PROJECT…]]`: how the rules do, alone, at the default thresholds.
import { evaluationSummary } from "@/cli/display/evaluation-summary";
import { DEFAULT_POLICY } from "@/lib/domain/policy";
import { cleanUp } from "@/tests/support/cleanup";
import { developmentResults } from "./accuracy/development";
import { resultsOf } from "./accuracy/run-cases";
import { ownTwins } from "./accuracy/twins";

const [part, ...projects] = process.argv.slice(2);
try {
  if (part !== undefined && part !== "twins" && part !== "development")
    throw new Error(`Give "twins" or "development", not "${part}".`);
  if (part !== "development") {
    console.log(
      `Twins\n\n${evaluationSummary(await resultsOf(ownTwins(), { policy: DEFAULT_POLICY, model: null }))}\n`,
    );
  }
  if (part !== "twins") console.log(`Ordinary development\n\n${evaluationSummary(await developmentResults(projects))}`);
} finally {
  await cleanUp();
}
