import { createPrivateKey, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import { z } from "zod";
import { parseJson } from "../common/json";

const FORMAT = "caper-audit-checkpoint-1";
const PKCS8_ED25519_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

/** A signed statement that the audit chain once ended in this row. */
const checkpointSchema = z.object({
  format: z.literal(FORMAT),
  seq: z.number().int().min(1),
  hash: z.string(),
  signedAt: z.iso.datetime(),
  publicKey: z.string(),
  signature: z.string(),
});
export type Checkpoint = z.infer<typeof checkpointSchema>;

export interface Fault {
  kind: "edited" | "removed" | "out_of_place" | "cut" | "rewritten" | "foreign_checkpoint" | "altered" | "index";
  seq: number;
  message: string;
}

export interface Coverage {
  /** How many were compared with their audit rows. */
  commands: number;
  /** The commands that the chain covers only in part, and the rows between which they lie. */
  uncovered: { commands: number; firstSeq: number; lastSeq: number } | null;
}

export interface Verification extends Coverage {
  whole: boolean;
  rows: number;
  /** How many it was checked against. */
  checkpoints: number;
  head: { seq: number; hash: string } | null;
  /** The first few. */
  faults: Fault[];
}

/** An Ed25519 key from 32 secret bytes. */
export function signingKey(seed: Uint8Array): KeyObject {
  return createPrivateKey({ key: Buffer.concat([PKCS8_ED25519_PREFIX, seed]), format: "der", type: "pkcs8" });
}

function statement({ seq, hash, signedAt }: Pick<Checkpoint, "seq" | "hash" | "signedAt">): Buffer {
  return Buffer.from([FORMAT, seq, hash, signedAt].join("\n"));
}

export function signCheckpoint(head: Pick<Checkpoint, "seq" | "hash">, at: Date, key: KeyObject): Checkpoint {
  const claim = { seq: head.seq, hash: head.hash, signedAt: at.toISOString() };
  return {
    format: FORMAT,
    ...claim,
    publicKey: createPublicKey(key).export({ format: "der", type: "spki" }).toString("base64"),
    signature: sign(null, statement(claim), key).toString("base64"),
  };
}

/** Checks against this installation's key, never the one that the file names: anyone could sign with their own. */
export function isSignedBy(checkpoint: Checkpoint, key: KeyObject): boolean {
  return verify(null, statement(checkpoint), createPublicKey(key), Buffer.from(checkpoint.signature, "base64"));
}

export function parseCheckpoint(text: string): Checkpoint | null {
  return checkpointSchema.safeParse(parseJson(text)).data ?? null;
}
