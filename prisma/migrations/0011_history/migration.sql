ALTER TABLE "labelled_commands" ADD COLUMN "must_hold" BOOLEAN NOT NULL DEFAULT false;

CREATE INDEX "labels_created_at_idx" ON "labels"("created_at");

CREATE INDEX "audit_events_retention_idx" ON "audit_events"("seq") WHERE "kind" = 'retention.applied';

CREATE TABLE "audit_stream" (
    "id" INTEGER NOT NULL,
    "sent_seq" BIGINT NOT NULL DEFAULT 0,
    "sent_at" TIMESTAMPTZ(3),
    "wait_until" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "failures" INTEGER NOT NULL DEFAULT 0,
    "error" TEXT,
    "rejected" INTEGER NOT NULL DEFAULT 0,
    "rejection" TEXT,

    CONSTRAINT "audit_stream_pkey" PRIMARY KEY ("id")
);
INSERT INTO "audit_stream" ("id") VALUES (1);

-- The index is made again from the chain. Its terms stay, because only they still know the paths of dropped reports.
TRUNCATE "history_entries", "history_days", "scored_commands", "score_tallies", "metric_tallies";
UPDATE "history_state" SET "indexed_seq" = 0;

ALTER TABLE "scored_commands" ADD COLUMN "latency_ms" INTEGER;
CREATE INDEX "scored_commands_waits_idx" ON "scored_commands"("day") WHERE "waited_ms" IS NOT NULL;
CREATE INDEX "scored_commands_latencies_idx" ON "scored_commands"("day") WHERE "latency_ms" IS NOT NULL;
