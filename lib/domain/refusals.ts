import { groupBy } from "./common/lists";
import { listOf } from "./common/wording";
import type { Refusal } from "./report";

export const REFUSAL_REASONS: Record<Refusal["why"], string> = {
  caper: "which is Caper's own state or installation",
  hidden: "which is hidden from commands, and would go with the folder above it",
  provided: "of which the sandbox has its own version, not the machine's",
  mount: "where another file system is mounted",
  links: "which are names of one file, and were changed in different ways",
};

export function describeRefusals(refusals: Refusal[]): string {
  const sentences = [...groupBy(refusals, ({ why }) => why)].map(
    ([why, group]) => `No command can change ${listOf(group.map(({ path }) => path))}, ${REFUSAL_REASONS[why]}.`,
  );
  return sentences.join(" ");
}
