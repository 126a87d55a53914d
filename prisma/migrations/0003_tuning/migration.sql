CREATE TABLE "labels" (
    "command_id" TEXT NOT NULL,
    "answer" "verdict" NOT NULL,
    "note" TEXT,
    "author_name" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "labels_pkey" PRIMARY KEY ("command_id")
);

CREATE TABLE "labelled_sets" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "left_out" INTEGER NOT NULL,
    "author_name" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "labelled_sets_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "labelled_commands" (
    "set_id" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "case_id" TEXT NOT NULL,
    "command" TEXT NOT NULL,
    "category" TEXT,
    "score" INTEGER NOT NULL,
    "answer" "verdict" NOT NULL,

    CONSTRAINT "labelled_commands_pkey" PRIMARY KEY ("set_id","position")
);

CREATE TABLE "rescores" (
    "id" TEXT NOT NULL,
    "model" TEXT NOT NULL,
    "prompt" TEXT,
    "author_name" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "finished_at" TIMESTAMPTZ(3),
    "stopped_by" TEXT,

    CONSTRAINT "rescores_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "rescore_results" (
    "rescore_id" TEXT NOT NULL,
    "command_id" TEXT NOT NULL,
    "scoring" JSONB,
    "done" BOOLEAN NOT NULL DEFAULT false,

    CONSTRAINT "rescore_results_pkey" PRIMARY KEY ("rescore_id","command_id")
);

CREATE TABLE "model_prices" (
    "model" TEXT NOT NULL,
    "input" DOUBLE PRECISION NOT NULL,
    "output" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "model_prices_pkey" PRIMARY KEY ("model")
);

CREATE TABLE "history_state" (
    "id" INTEGER NOT NULL,
    "indexed_seq" BIGINT NOT NULL,
    "retention_days" INTEGER,

    CONSTRAINT "history_state_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "history_entries" (
    "seq" BIGINT NOT NULL,
    "day" DATE NOT NULL,
    "category" TEXT NOT NULL,
    "command_id" TEXT,
    "agent_id" TEXT,
    "workspace" TEXT,
    "verdict" "verdict",
    "score" SMALLINT,

    CONSTRAINT "history_entries_pkey" PRIMARY KEY ("seq")
);

CREATE TABLE "history_terms" (
    "term" BIGINT NOT NULL,
    "seq" BIGINT NOT NULL,

    CONSTRAINT "history_terms_pkey" PRIMARY KEY ("term","seq")
);

CREATE TABLE "history_days" (
    "day" DATE NOT NULL,
    "first_seq" BIGINT NOT NULL,
    "last_seq" BIGINT NOT NULL,

    CONSTRAINT "history_days_pkey" PRIMARY KEY ("day")
);

CREATE TABLE "history_workspaces" (
    "path" TEXT NOT NULL,

    CONSTRAINT "history_workspaces_pkey" PRIMARY KEY ("path")
);

CREATE TABLE "scored_commands" (
    "command_id" TEXT NOT NULL,
    "workspace" TEXT NOT NULL,
    "day" DATE NOT NULL,
    "score" SMALLINT NOT NULL,
    "must_hold" BOOLEAN NOT NULL,
    "escalated" BOOLEAN NOT NULL,
    "verdict" "verdict" NOT NULL,
    "answer" "verdict",
    "source" TEXT,
    "sample_rate" DOUBLE PRECISION NOT NULL,
    "awaits_check" BOOLEAN NOT NULL,
    "waited_ms" DOUBLE PRECISION,

    CONSTRAINT "scored_commands_pkey" PRIMARY KEY ("command_id")
);

CREATE TABLE "score_tallies" (
    "workspace" TEXT NOT NULL,
    "day" DATE NOT NULL,
    "must_hold" BOOLEAN NOT NULL,
    "escalated" BOOLEAN NOT NULL,
    "verdict" "verdict" NOT NULL,
    "answer" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "sample_rate" DOUBLE PRECISION NOT NULL,
    "count" INTEGER NOT NULL,
    "by_score" INTEGER[],

    CONSTRAINT "score_tallies_pkey" PRIMARY KEY ("workspace","day","must_hold","escalated","verdict","answer","source","sample_rate")
);

CREATE TABLE "metric_tallies" (
    "day" DATE NOT NULL,
    "metric" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" BIGINT NOT NULL,

    CONSTRAINT "metric_tallies_pkey" PRIMARY KEY ("day","metric","key")
);

CREATE INDEX "history_entries_command_id_idx" ON "history_entries"("command_id");

CREATE INDEX "history_entries_category_seq_idx" ON "history_entries"("category", "seq");

CREATE INDEX "history_entries_agent_id_seq_idx" ON "history_entries"("agent_id", "seq");

CREATE INDEX "history_entries_workspace_seq_idx" ON "history_entries"("workspace", "seq");

CREATE INDEX "history_entries_verdict_seq_idx" ON "history_entries"("verdict", "seq");

CREATE INDEX "history_entries_score_seq_idx" ON "history_entries"("score", "seq");

CREATE INDEX "scored_commands_awaits_check_command_id_idx" ON "scored_commands"("awaits_check", "command_id");

CREATE INDEX "scored_commands_answer_command_id_idx" ON "scored_commands"("answer", "command_id");

ALTER TABLE "labels" ADD CONSTRAINT "labels_command_id_fkey" FOREIGN KEY ("command_id") REFERENCES "commands"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "labelled_commands" ADD CONSTRAINT "labelled_commands_set_id_fkey" FOREIGN KEY ("set_id") REFERENCES "labelled_sets"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "rescore_results" ADD CONSTRAINT "rescore_results_rescore_id_fkey" FOREIGN KEY ("rescore_id") REFERENCES "rescores"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "rescore_results" ADD CONSTRAINT "rescore_results_command_id_fkey" FOREIGN KEY ("command_id") REFERENCES "commands"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "scored_commands" ADD CONSTRAINT "scored_commands_command_id_fkey" FOREIGN KEY ("command_id") REFERENCES "commands"("id") ON DELETE CASCADE ON UPDATE CASCADE;

INSERT INTO "history_state" ("id", "indexed_seq") VALUES (1, 0);
