import { readFile } from "node:fs/promises";
import { withDatabase } from "@/cli/database";
import type { Verification } from "@/lib/domain/history/checkpoint";
import { describeBreak, describeUncovered } from "@/lib/domain/history/describe-event";
import { CONSOLE } from "@/lib/server/audit/append";
import { resendFrom } from "@/lib/server/audit/stream/stream";
import { makeCheckpoint, readCheckpoints, verifyAudit } from "@/lib/server/audit/verify";
import { reindexHistory } from "@/lib/server/history/indexer";
import type { Arguments } from "../usage/arguments";

function describe({ whole, rows, commands, uncovered, checkpoints, head, faults }: Verification): string {
  if (!whole) return [`${describeBreak(faults)}.`, ...faults.map(({ message }) => message)].join("\n  ");
  const facts = [
    `Rows checked: ${rows}`,
    `Commands checked: ${commands}`,
    checkpoints > 0 && `Checkpoints matched: ${checkpoints}`,
    head && `Last hash: ${head.hash}`,
    uncovered && describeUncovered(uncovered),
  ];
  return ["The audit chain is whole.", ...facts.filter(Boolean)].join("\n  ");
}

async function verify(values: Arguments<"audit">["values"]): Promise<number> {
  const files = await Promise.all(
    (values.checkpoint ?? []).map(async (file) => readCheckpoints(file, await readFile(file))),
  );
  const result = await withDatabase(() => verifyAudit(files.flat()));
  console.log(values.json ? JSON.stringify(result) : describe(result));
  return result.whole ? 0 : 1;
}

export async function main({ values, positionals }: Arguments<"audit">): Promise<number> {
  const action = positionals.join(" ");
  if (action === "verify") return verify(values);
  const row = /^resend (\d{1,15})$/.exec(action)?.[1];
  if (!(row || action === "checkpoint" || action === "reindex") || Object.keys(values).length > 0) {
    throw new Error(
      "Use `caper audit verify [--checkpoint FILE] [--json]`, `caper audit checkpoint`, `caper audit reindex` or `caper audit resend ROW`.",
    );
  }
  if (row) {
    await withDatabase(() => resendFrom(CONSOLE, Number(row)));
    console.log(`The log stream goes on from row ${row}.`);
  } else if (action === "reindex") {
    await withDatabase(() => reindexHistory(CONSOLE));
    console.log("The index was made again.");
  } else {
    console.log(JSON.stringify(await withDatabase(makeCheckpoint)));
  }
  return 0;
}
