ALTER TABLE "assessments" ADD COLUMN "model_error" TEXT;

ALTER TABLE "rescores" ADD COLUMN "model_check" JSONB;

CREATE TABLE "model_checks" (
    "id" TEXT NOT NULL,
    "results" JSONB NOT NULL DEFAULT '[]',
    "passed" BOOLEAN,
    "finished_at" TIMESTAMPTZ(3),
    "outage" JSONB,
    "outages" INTEGER NOT NULL DEFAULT 0,
    "retry_at" TIMESTAMPTZ(3),
    "claim" TEXT,
    "claimed_until" TIMESTAMPTZ(3),

    CONSTRAINT "model_checks_pkey" PRIMARY KEY ("id")
);
