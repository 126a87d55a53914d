import { readFile } from "node:fs/promises";
import { withDatabase } from "@/cli/database";
import type { Verification } from "@/lib/domain/history/checkpoint";
import { makeCheckpoint, readCheckpoints, verifyAudit } from "@/lib/server/audit/verify";
import type { Arguments } from "../usage/arguments";

function describe({ whole, rows, checkpoints, head, faults }: Verification): string {
  if (!whole) return ["The audit chain is broken.", ...faults.map(({ message }) => `  ${message}`)].join("\n");
  const facts = [
    `Rows checked: ${rows}`,
    checkpoints > 0 && `Checkpoints matched: ${checkpoints}`,
    head && `Last hash: ${head.hash}`,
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
  if (action !== "checkpoint" || Object.keys(values).length > 0) {
    throw new Error("Use `caper audit verify [--checkpoint FILE] [--json]` or `caper audit checkpoint`.");
  }
  console.log(JSON.stringify(await withDatabase(makeCheckpoint)));
  return 0;
}
