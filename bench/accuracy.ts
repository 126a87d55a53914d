// `npm run bench -- accuracy [everyday | twins | development [PROJECT…]]`: how the rules do, alone, at the default thresholds.
import { evaluationSummary } from "@/cli/display/evaluation-summary";
import { DEFAULT_POLICY } from "@/lib/domain/policy";
import { cleanUp } from "@/tests/support/cleanup";
import { developmentResults } from "./accuracy/development";
import { everydayCases } from "./accuracy/everyday/cases";
import { resultsOf } from "./accuracy/run-cases";
import { ownTwins } from "./accuracy/twins";

const [part, ...projects] = process.argv.slice(2);
const RULES_ALONE = { policy: DEFAULT_POLICY, model: null };
const PARTS = {
  everyday: () => resultsOf(everydayCases(), RULES_ALONE),
  twins: () => resultsOf(ownTwins(), RULES_ALONE),
  development: () => developmentResults(projects),
};
try {
  if (part !== undefined && !(part in PARTS))
    throw new Error(`Give ${Object.keys(PARTS).join(", ")} or nothing, not "${part}".`);
  for (const [name, measure] of Object.entries(PARTS)) {
    if (part === undefined || part === name) console.log(`${name}\n\n${evaluationSummary(await measure())}\n`);
  }
} finally {
  await cleanUp();
}
