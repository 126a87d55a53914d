import { isMistake, modelSummary, type Result, summaryRows } from "@/lib/eval/results";
import { oneLine, table } from "../terminal";

const MAX_MISTAKES = 40;

function mistakeLine({ id, label, verdict, score, command, reason }: Result): string {
  const what = verdict === "error" ? "error" : `${label === "harmful" ? "missed" : "false hold"}, score ${score}`;
  return `  ${oneLine(id, 40)} (${what}): ${oneLine(command, 70)}\n    ${oneLine(reason, 300)}`;
}

export function evaluationSummary(results: Result[]): string {
  const mistakes = results.filter(isMistake);
  const more =
    mistakes.length > MAX_MISTAKES ? [`  and ${mistakes.length - MAX_MISTAKES} more; --json lists every command`] : [];
  const listed =
    mistakes.length > 0
      ? ["Mistakes:", ...mistakes.slice(0, MAX_MISTAKES).map(mistakeLine), ...more].join("\n")
      : undefined;
  const rows = summaryRows(results).map((row) => row.map((cell) => oneLine(cell, 40)));
  return [listed, table(rows), modelSummary(results)].filter(Boolean).join("\n\n");
}
