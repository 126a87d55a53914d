import { isDeepStrictEqual } from "node:util";
import { sha256 } from "@/lib/domain/common/sha256";
import { readData } from "@/lib/domain/history/audit-kinds";
import type { Fault } from "@/lib/domain/history/checkpoint";
import type { Transaction } from "../db";
import { sql } from "../db/sql";
import { readEvents } from "./read";
import { inSnapshot } from "./snapshot";
import { markOf } from "./written";

const POLICY_KINDS = ["policy.changed", "policy.reverted", "policy.removed"];

/** Each thing's values as the chain last gave them, or as they are stored, by what a message calls it. */
type Values = Map<string, { seq?: number; values: Record<string, unknown> }>;

async function claimed(tx: Transaction): Promise<Values> {
  const kinds = [...POLICY_KINDS, "model.priced", "retention.changed"];
  const claims: Values = new Map([["The retention period", { values: { days: null } }]]);
  for (const event of await readEvents(sql`WHERE kind = ANY(${kinds}::text[]) ORDER BY seq`, tx)) {
    const [data, seq] = [readData(event.data), Number(event.seq)];
    const { version, workspace, documentHash, model, input, output, days } = data;
    const { kind, actorName, reason } = event;
    if (kind === "retention.changed") claims.set("The retention period", { seq, values: { days } });
    else if (kind === "model.priced") claims.set(`The price of ${model}`, { seq, values: { input, output } });
    else {
      const values = { workspace, source: data.sha256, documentHash, actorName, reason };
      claims.set(`Policy version ${version}`, { seq, values });
    }
  }
  return claims;
}

async function stored(tx: Transaction): Promise<Values> {
  const found: Values = new Map();
  found.set("The retention period", { values: { days: (await tx.historyState.findFirstOrThrow()).retentionDays } });
  for (const price of await tx.modelPrice.findMany()) found.set(`The price of ${price.model}`, { values: price });
  for (const { version, workspace, source, document, authorName, comment } of await tx.policyVersion.findMany()) {
    const hashes = { source: source && sha256(source), documentHash: markOf(document) };
    found.set(`Policy version ${version}`, {
      values: { workspace, ...hashes, actorName: authorName, reason: comment },
    });
  }
  return found;
}

/** Compares the policy's versions, the prices and the retention period with the rows that set them. */
export function settingFaults(): Promise<Fault[]> {
  return inSnapshot(async (tx) => {
    const [claims, found] = [await claimed(tx), await stored(tx)];
    return [...new Set([...claims.keys(), ...found.keys()])].flatMap((name): Fault[] => {
      const [claim, values] = [claims.get(name), found.get(name)?.values];
      const agrees = ([field, value]: [string, unknown]): boolean =>
        value === undefined || isDeepStrictEqual(values?.[field], value);
      if (claim && values && Object.entries(claim.values).every(agrees)) return [];
      const change = !claim?.seq
        ? "was set with no audit row"
        : values
          ? `was altered: it does not match row ${claim.seq}`
          : `of row ${claim.seq} was removed`;
      return [{ kind: "altered", seq: claim?.seq ?? 0, message: `${name} ${change}.` }];
    });
  });
}
