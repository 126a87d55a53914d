import { db, type Transaction } from "../db";

/** Reads the tables and the chain as of one moment, so that what changes meanwhile does not look altered. */
export function inSnapshot<Result>(read: (tx: Transaction) => Promise<Result>): Promise<Result> {
  return db.$transaction(read, { isolationLevel: "RepeatableRead", timeout: 600_000 });
}
