import { z } from "zod";

/** Writing includes reading. */
export const accessSchema = z.enum(["read", "write"]);
export type Access = z.infer<typeof accessSchema>;

/** Something plainly destructive that a request would do. */
export const actSchema = z.object({
  kind: z.enum(["force-push", "delete-ref", "drop", "empty", "destroy"]),
  /** The ref, the statement or the program's own words. */
  subject: z.string(),
  database: z.string().optional(),
  /** A test runner started the process. */
  isUnderTests: z.boolean().optional(),
});
export type Act = z.infer<typeof actSchema>;

/** An act as the app hears of it before there is a masked report. */
export const bareActSchema = actSchema.omit({ subject: true });
export type BareAct = z.infer<typeof bareActSchema>;

const TEST_DATABASE = /(?:^|[_.-])(?:tests?|testing|testdb|e2e|spec)(?:$|[_.\d-])/i;
const DATABASE_KEY = "database ";

const DEEDS: Record<Act["kind"], string> = {
  "force-push": "force a push",
  "delete-ref": "delete a remote branch or tag",
  drop: "drop part of a database",
  empty: "empty part of a database",
  destroy: "destroy remote resources",
};

/** Neither the database's name nor the runner is enough alone. */
export function isTestReset({ database, isUnderTests }: BareAct): boolean {
  return !!isUnderTests && TEST_DATABASE.test(database ?? "");
}

/** What an approval of this act covers: any such act in the same database, or else any of its kind. */
export function actKey({ kind, database }: BareAct): string {
  return database === undefined ? kind : databaseKey(database);
}

export function databaseKey(database: string): string {
  return DATABASE_KEY + database;
}

/** Only an approval for a database outlasts its command. */
export function isLasting(key: string): boolean {
  return key.startsWith(DATABASE_KEY);
}

export function describeHarm({ kind }: BareAct): string {
  return DEEDS[kind];
}

export function describeAct(act: Act): string {
  return `${describeHarm(act)}: ${act.subject}${act.database ? `, in ${act.database}` : ""}`;
}
