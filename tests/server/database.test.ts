import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { Prisma } from "@/lib/generated/prisma/client";
import { appendAudit, insertAudit, SYSTEM } from "@/lib/server/audit/append";
import { GENESIS_HASH, hashAuditEvent } from "@/lib/server/audit/chain";
import { transition } from "@/lib/server/commands/transition";
import { db } from "@/lib/server/db";
import { migrate } from "@/lib/server/db/migrate";
import { query } from "@/lib/server/db/sql";
import { seal, unseal } from "@/lib/server/secret";
import { readSettings } from "@/lib/server/settings";
import { useDatabase } from "@/tests/support/database";
import { createDatabase, query as queryAt } from "@/tests/support/sql";

beforeAll(useDatabase);

test("replicas that migrate together apply each migration once, and an older Caper refuses a newer database", async () => {
  const url = await createDatabase();
  const applied = (await Promise.all([migrate(url), migrate(url), migrate(url)])).filter((names) => names.length > 0);
  expect(applied).toEqual([expect.arrayContaining(["0001_core"])]);
  await queryAt(
    url,
    "INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at) VALUES ('', '', '9999_next', now())",
  );
  await expect(migrate(url)).rejects.toThrow("Upgrade Caper");
});

test("the migrations make every table and column that the Prisma schema names", async () => {
  for (const model of Object.keys(Prisma.ModelName)) {
    const delegate = Reflect.get(
      db,
      model.replace(/^./, (letter) => letter.toLowerCase()),
    );
    await expect(delegate.findMany({ take: 1 }), model).resolves.toBeInstanceOf(Array);
  }
});

test("the audit chain has no gap and verifies in TypeScript, whatever is written at once or rolled back", async () => {
  const texts = [...fc.sample(fc.string({ unit: "binary" }), { seed: 1, numRuns: 60 }), "\0", "\ud800", "-", "1:a"];
  const entry = (text: string) => ({ kind: "test", actor: { ...SYSTEM, name: text }, reason: text, data: { text } });
  const abandoned = (text: string) =>
    db.$transaction((tx) => appendAudit(tx, entry(text)).then(() => Promise.reject(new Error("no")))).catch(() => null);
  await Promise.all(texts.flatMap((text) => [query(insertAudit([entry(text), entry(text)])), abandoned(text)]));

  const events = await db.auditEvent.findMany({ orderBy: { seq: "asc" } });
  expect(events).toHaveLength(texts.length * 2);
  events.forEach((event, index) => {
    const previousHash = events[index - 1]?.hash ?? GENESIS_HASH;
    expect(event).toMatchObject({ seq: BigInt(index + 1), previousHash, hash: hashAuditEvent(event) });
  });
});

test.each(["UPDATE audit_events SET reason = 'x'", "DELETE FROM audit_events", "TRUNCATE audit_events CASCADE"])(
  "the database refuses %s",
  (statement) => expect(db.$executeRawUnsafe(statement)).rejects.toThrow("append-only"),
);

test("a transition that the table lacks throws, and one that finds no command writes nothing", async () => {
  const change = { id: "none", actor: SYSTEM, from: "running" } as const;
  await expect(transition({ ...change, to: "committed" })).rejects.toThrow("cannot go from running to committed");
  expect(await transition({ ...change, to: "scoring" })).toBe(false);
  expect(await db.auditEvent.count({ where: { commandId: "none" } })).toBe(0);
});

test("a sealed submission opens only unchanged and for its own command", () => {
  const sealed = seal("text", "a");
  expect([unseal(sealed, "a"), unseal(sealed, "b"), unseal(sealed.subarray(0, -1), "a")]).toEqual(["text", null, null]);
});

test.each([
  [{ CAPER_SECRET: "short" }, "CAPER_SECRET"],
  [{ CAPER_QUEUE_LIMIT: "many" }, "CAPER_QUEUE_LIMIT"],
  [{ CAPER_PUBLIC_URL: "caper.example.test" }, "CAPER_PUBLIC_URL"],
  [{ CAPER_WEBHOOK_URL: "https://hooks.example.test" }, "CAPER_WEBHOOK_SECRET"],
])("the bad setting %o is named", (environment, name) => {
  expect(() => readSettings(environment)).toThrow(name);
});
