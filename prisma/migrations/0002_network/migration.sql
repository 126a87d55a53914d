-- CreateTable
CREATE TABLE "connection_holds" (
    "command_id" TEXT NOT NULL,
    "report_hash" TEXT NOT NULL,
    "session_id" TEXT NOT NULL,
    "destination_key" TEXT NOT NULL,
    "destination" TEXT NOT NULL,
    "addresses" TEXT[],
    "secrets" TEXT[],
    "assessment" JSONB NOT NULL,
    "answer" TEXT,
    "answered_by" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "connection_holds_pkey" PRIMARY KEY ("command_id","report_hash")
);

-- CreateIndex
CREATE INDEX "connection_holds_session_id_destination_key_idx" ON "connection_holds"("session_id", "destination_key");

