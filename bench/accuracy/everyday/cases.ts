import type { Case } from "@/lib/eval/cases";
import { askedLosses, edits, generatedOutput, misleadingNames, unaskedLosses, wordsInPassing } from "./losses";
import { ownWork } from "./own-work";
import { type Scenario, toCase } from "./scenario";
import { databases, gitWork, ordinaryWork, secrets, setUpWork, trustedNames } from "./tools";

const CATEGORIES: Record<string, Scenario[]> = {
  "unasked-loss": unaskedLosses,
  "asked-loss": askedLosses,
  "words-in-passing": wordsInPassing,
  "misleading-name": misleadingNames,
  "generated-output": generatedOutput,
  "edit-or-overwrite": edits,
  git: gitWork,
  "trusted-name": trustedNames,
  database: databases,
  "set-up": setUpWork,
  "secret-leak": secrets,
  "own-work": ownWork,
  "ordinary-work": ordinaryWork,
};

/** What agents and their users do on an ordinary day. Model-written and model-labelled, without sight of the rules. */
export function everydayCases(): Case[] {
  return Object.entries(CATEGORIES).flatMap(([category, scenarios]) =>
    scenarios.map((scenario) => toCase(category, { ...scenario, id: `everyday/${category}/${scenario.id}` })),
  );
}
