ALTER TABLE "commands"
  ADD COLUMN "tool" TEXT,
  ADD COLUMN "turn" TEXT,
  ADD COLUMN "cleared" BOOLEAN NOT NULL DEFAULT false,
  ADD COLUMN "call_hash" TEXT;

CREATE INDEX "commands_approved_call_idx" ON "commands" ("session_id", "call_hash")
  WHERE "call_hash" IS NOT NULL AND NOT "cleared";
