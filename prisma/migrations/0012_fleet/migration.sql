ALTER TYPE "role" ADD VALUE 'enrolment';

ALTER TABLE "tokens"
    ADD COLUMN "parent_id" TEXT REFERENCES "tokens"("id") ON DELETE RESTRICT ON UPDATE CASCADE,
    ADD COLUMN "replaced_hash" TEXT,
    ADD COLUMN "replaced_until" TIMESTAMPTZ(3);

CREATE UNIQUE INDEX "tokens_replaced_hash_key" ON "tokens"("replaced_hash");
CREATE INDEX "tokens_parent_id_idx" ON "tokens"("parent_id");
-- Each hosted worker leaves two revoked tokens behind, which no submission should have to read.
CREATE INDEX "tokens_valid_idx" ON "tokens"("id") WHERE "revoked_at" IS NULL;

ALTER TABLE "workers"
    ADD COLUMN "active_at" TIMESTAMPTZ(3),
    ADD COLUMN "coverage_at" TIMESTAMPTZ(3),
    ADD COLUMN "silence_noted_at" TIMESTAMPTZ(3);

UPDATE "workers" SET "active_at" = last."at"
FROM (SELECT "worker_id", max("created_at") AS "at" FROM "commands" GROUP BY 1) last WHERE last."worker_id" = "id";

CREATE TABLE "agent_coverage" (
    "worker_id" TEXT NOT NULL REFERENCES "workers"("id") ON DELETE RESTRICT ON UPDATE CASCADE,
    "name" TEXT NOT NULL,
    "title" TEXT NOT NULL,
    "hooked" TEXT[],
    "missing" TEXT[],
    "dismissed" TEXT[] DEFAULT ARRAY[]::TEXT[],
    "missing_since" TIMESTAMPTZ(3),

    CONSTRAINT "agent_coverage_pkey" PRIMARY KEY ("worker_id", "name")
);

CREATE TABLE "worker_floors" (
    "version" SERIAL NOT NULL,
    "floors" JSONB NOT NULL,
    "author" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "worker_floors_pkey" PRIMARY KEY ("version")
);
