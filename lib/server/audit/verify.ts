import type { KeyObject } from "node:crypto";
import { decodeText } from "@/lib/domain/common/text-file";
import {
  type Checkpoint,
  type Coverage,
  type Fault,
  isSignedBy,
  parseCheckpoint,
  signCheckpoint,
  signingKey,
  type Verification,
} from "@/lib/domain/history/checkpoint";
import type { AuditEvent } from "@/lib/generated/prisma/client";
import { db } from "../db";
import { indexFaults } from "../history/index-check";
import { Problem } from "../problem";
import { deriveKey } from "../secret";
import { GENESIS_HASH, hashAuditEvent } from "./chain";
import { readChain } from "./read";
import { commandFaults } from "./records";
import { settingFaults } from "./settings-check";

const MAX_FAULTS = 20;

const key = (): KeyObject => signingKey(deriveKey("audit-checkpoint"));

function rowsAre(first: number, last: number): string {
  return first === last ? `Row ${first} is` : `Rows ${first} to ${last} are`;
}

function faultsOf(event: AuditEvent, previous: Verification["head"]): Fault[] {
  const seq = Number(event.seq);
  const expected = (previous?.seq ?? 0) + 1;
  const faults: Fault[] = [];
  if (seq > expected) {
    faults.push({ kind: "removed", seq: expected, message: `${rowsAre(expected, seq - 1)} missing.` });
  } else if (seq < expected || event.previousHash !== (previous?.hash ?? GENESIS_HASH)) {
    const message = `Row ${seq} does not follow from the row before it. Rows were reordered, or one was replaced.`;
    return [{ kind: "out_of_place", seq, message }];
  }
  if (!(event.at instanceof Date && event.at.getTime() >= 0) || hashAuditEvent(event) !== event.hash) {
    faults.push({ kind: "edited", seq, message: `Row ${seq} was edited: it no longer matches its hash.` });
  }
  return faults;
}

async function checkpointFaults(checkpoint: Checkpoint, lastSeq: number): Promise<Fault[]> {
  const { seq, signedAt } = checkpoint;
  const name = `the checkpoint of ${signedAt}`;
  if (!isSignedBy(checkpoint, key())) {
    const message = `This installation did not sign ${name}. The file was changed, or CAPER_SECRET was.`;
    return [{ kind: "foreign_checkpoint", seq, message }];
  }
  if (seq > lastSeq) {
    const message = `The tail was cut. ${rowsAre(lastSeq + 1, seq)} missing, which ${name} covers.`;
    return [{ kind: "cut", seq: lastSeq + 1, message }];
  }
  const row = await db.auditEvent.findUnique({ where: { seq } });
  if (row?.hash === checkpoint.hash) return [];
  return [{ kind: "rewritten", seq, message: `Row ${seq} is not the row in ${name}. The history was rewritten.` }];
}

/** Recomputes every hash, in constant memory. */
async function verifyChain(checkpoints: Checkpoint[]): Promise<Omit<Verification, keyof Coverage>> {
  const { indexedSeq } = await db.historyState.findFirstOrThrow();
  const faults: Fault[] = [];
  let head: Verification["head"] = null;
  let rows = 0;
  for await (const events of readChain()) {
    for (const event of events) {
      if (faults.length < MAX_FAULTS) faults.push(...faultsOf(event, head));
      head = { seq: Number(event.seq), hash: event.hash };
    }
    rows += events.length;
  }
  const lastSeq = head?.seq ?? 0;
  const ofCheckpoints = (await Promise.all(checkpoints.map((one) => checkpointFaults(one, lastSeq)))).flat();
  faults.push(...ofCheckpoints);
  if (indexedSeq > lastSeq && !ofCheckpoints.some(({ kind }) => kind === "cut")) {
    const message = `The tail was cut. ${rowsAre(lastSeq + 1, Number(indexedSeq))} missing, which the search index has seen.`;
    faults.push({ kind: "cut", seq: lastSeq + 1, message });
  }
  return { whole: faults.length === 0, rows, checkpoints: checkpoints.length, head, faults };
}

/** Checks the chain, then the tables against the chain, then the index against both. Each needs the one before whole. */
export async function verifyAudit(checkpoints: Checkpoint[] = []): Promise<Verification> {
  const chain = await verifyChain(checkpoints);
  if (!chain.whole) return { ...chain, commands: 0, uncovered: null };
  const { faults, ...coverage } = await commandFaults(MAX_FAULTS);
  faults.push(...(await settingFaults()).slice(0, MAX_FAULTS));
  if (faults.length === 0) faults.push(...(await indexFaults(chain.head?.seq ?? 0)));
  return { ...chain, ...coverage, whole: faults.length === 0, faults };
}

/** Signs only a chain that is whole. */
export async function makeCheckpoint(): Promise<Checkpoint> {
  const { head, faults } = await verifyChain([]);
  if (faults[0]) throw new Problem("conflict", `The audit chain is broken, so it was not signed. ${faults[0].message}`);
  if (!head) throw new Problem("not-found", "The audit history is empty, so there is nothing to sign.");
  return signCheckpoint(head, new Date(), key());
}

/** A file holds one checkpoint, or one on each line. */
export function readCheckpoints(name: string, bytes: Uint8Array): Checkpoint[] {
  const decoded = decodeText(bytes);
  const text = decoded.ok ? decoded.value.trim() : "";
  const single = parseCheckpoint(text);
  if (single) return [single];
  return text.split(/\n\s*/).map((line) => {
    const checkpoint = parseCheckpoint(line);
    if (checkpoint) return checkpoint;
    throw new Problem("invalid-request", `${name} is not a checkpoint. Make one with \`caper audit checkpoint\`.`);
  });
}
