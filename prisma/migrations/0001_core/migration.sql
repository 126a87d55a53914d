CREATE TYPE "state" AS ENUM ('queued', 'running', 'scoring', 'held', 'committing', 'committed', 'rolling_back', 'rolled_back', 'failed', 'undoing', 'undone');

CREATE TYPE "verdict" AS ENUM ('commit', 'hold', 'rollback');

CREATE TYPE "hold" AS ENUM ('report', 'connection');

CREATE TYPE "role" AS ENUM ('admin', 'reviewer', 'auditor', 'agent', 'worker');

CREATE TABLE "audit_events" (
    "seq" BIGINT NOT NULL DEFAULT 0,
    "at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "kind" TEXT NOT NULL,
    "actor_type" TEXT NOT NULL,
    "actor_id" TEXT,
    "actor_name" TEXT NOT NULL,
    "command_id" TEXT,
    "reason" TEXT,
    "data" TEXT NOT NULL,
    "previous_hash" TEXT NOT NULL DEFAULT '',
    "hash" TEXT NOT NULL DEFAULT '',

    CONSTRAINT "audit_events_pkey" PRIMARY KEY ("seq")
);

CREATE TABLE "policy_versions" (
    "version" SERIAL NOT NULL,
    "workspace" TEXT NOT NULL DEFAULT '',
    "document" JSONB,
    "source" TEXT,
    "author_id" TEXT,
    "author_name" TEXT NOT NULL,
    "comment" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "policy_versions_pkey" PRIMARY KEY ("version")
);

CREATE TABLE "sessions" (
    "id" TEXT NOT NULL,
    "submitter_id" TEXT NOT NULL,
    "name" TEXT,
    "worker_id" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "sessions_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "commands" (
    "id" TEXT NOT NULL,
    "state" "state" NOT NULL,
    "hold" "hold",
    "command" TEXT NOT NULL,
    "task" TEXT,
    "cwd" TEXT NOT NULL,
    "workspace" TEXT,
    "session_id" TEXT NOT NULL,
    "worker_id" TEXT NOT NULL,
    "token_id" TEXT,
    "owner_id" TEXT,
    "submitter_name" TEXT NOT NULL,
    "background" BOOLEAN NOT NULL DEFAULT false,
    "sealed" BYTEA,
    "written_by" TEXT,
    "idempotency_key" TEXT,
    "fingerprint" TEXT,
    "boot_id" TEXT,
    "blocks_session" BOOLEAN NOT NULL DEFAULT false,
    "stop_requested" BOOLEAN NOT NULL DEFAULT false,
    "report_hash" TEXT,
    "score" INTEGER,
    "verdict" "verdict",
    "human_verdict" "verdict",
    "reason" TEXT,
    "comment" TEXT,
    "cause" TEXT,
    "exit_code" INTEGER,
    "final_cwd" TEXT,
    "masked" INTEGER NOT NULL DEFAULT 0,
    "timed_out" BOOLEAN NOT NULL DEFAULT false,
    "conflicts" TEXT[] DEFAULT ARRAY[]::TEXT[],
    "notes" TEXT[] DEFAULT ARRAY[]::TEXT[],
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updated_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "started_at" TIMESTAMPTZ(3),
    "held_at" TIMESTAMPTZ(3),
    "decided_at" TIMESTAMPTZ(3),
    "finished_at" TIMESTAMPTZ(3),
    "deadline_at" TIMESTAMPTZ(3),

    CONSTRAINT "commands_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "command_reports" (
    "command_id" TEXT NOT NULL,
    "report" TEXT NOT NULL,
    "stdout" BYTEA NOT NULL,
    "stderr" BYTEA NOT NULL,
    "released" BOOLEAN NOT NULL DEFAULT false,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "command_reports_pkey" PRIMARY KEY ("command_id")
);

CREATE TABLE "assessments" (
    "command_id" TEXT NOT NULL,
    "score" INTEGER NOT NULL,
    "verdict" "verdict" NOT NULL,
    "reason" TEXT NOT NULL,
    "must_hold" TEXT,
    "escalated" BOOLEAN NOT NULL,
    "observe_only" BOOLEAN NOT NULL,
    "policy_version" INTEGER NOT NULL,
    "findings" JSONB NOT NULL,
    "rules" TEXT[],
    "model" TEXT,
    "prompt_version" TEXT,
    "input_tokens" INTEGER,
    "output_tokens" INTEGER,
    "latency_ms" INTEGER,
    "model_score" INTEGER,
    "model_reason" TEXT,
    "model_evidence" TEXT[] DEFAULT ARRAY[]::TEXT[],
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "assessments_pkey" PRIMARY KEY ("command_id")
);

CREATE TABLE "decisions" (
    "command_id" TEXT NOT NULL,
    "report_hash" TEXT NOT NULL,
    "decider_id" TEXT NOT NULL,
    "decider_name" TEXT NOT NULL,
    "hold" "hold" NOT NULL,
    "verdict" "verdict" NOT NULL,
    "scope" TEXT,
    "comment" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "decisions_pkey" PRIMARY KEY ("command_id","report_hash","decider_id")
);

CREATE TABLE "users" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "email" TEXT NOT NULL,
    "email_verified" BOOLEAN NOT NULL DEFAULT false,
    "image" TEXT,
    "role" "role" NOT NULL DEFAULT 'auditor',
    "disabled_at" TIMESTAMPTZ(3),
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updated_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "users_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "browser_sessions" (
    "id" TEXT NOT NULL,
    "token" TEXT NOT NULL,
    "user_id" TEXT NOT NULL,
    "ip_address" TEXT,
    "user_agent" TEXT,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updated_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "browser_sessions_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "accounts" (
    "id" TEXT NOT NULL,
    "account_id" TEXT NOT NULL,
    "provider_id" TEXT NOT NULL,
    "user_id" TEXT NOT NULL,
    "access_token" TEXT,
    "refresh_token" TEXT,
    "id_token" TEXT,
    "access_token_expires_at" TIMESTAMPTZ(3),
    "refresh_token_expires_at" TIMESTAMPTZ(3),
    "scope" TEXT,
    "password" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updated_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "accounts_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "verifications" (
    "id" TEXT NOT NULL,
    "identifier" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updated_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "verifications_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "sign_in_attempts" (
    "key" TEXT NOT NULL,
    "count" INTEGER NOT NULL,
    "resets_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "sign_in_attempts_pkey" PRIMARY KEY ("key")
);

CREATE TABLE "invitations" (
    "id" TEXT NOT NULL,
    "email" TEXT NOT NULL,
    "role" "role" NOT NULL,
    "secret_hash" TEXT NOT NULL,
    "invited_by" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,
    "accepted_at" TIMESTAMPTZ(3),
    "revoked_at" TIMESTAMPTZ(3),

    CONSTRAINT "invitations_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "tokens" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "role" "role" NOT NULL,
    "secret_hash" TEXT NOT NULL,
    "prefix" TEXT NOT NULL,
    "owner_id" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "last_used_at" TIMESTAMPTZ(3),
    "revoked_at" TIMESTAMPTZ(3),

    CONSTRAINT "tokens_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "workers" (
    "id" TEXT NOT NULL,
    "token_id" TEXT NOT NULL,
    "client_id" TEXT NOT NULL,
    "boot_id" TEXT NOT NULL,
    "machine" TEXT NOT NULL,
    "version" TEXT NOT NULL,
    "runtime" TEXT NOT NULL,
    "registries" JSONB NOT NULL,
    "shared" BOOLEAN NOT NULL DEFAULT false,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "started_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "online_until" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "workers_pkey" PRIMARY KEY ("id")
);

CREATE INDEX "audit_events_command_id_seq_idx" ON "audit_events"("command_id", "seq");

CREATE INDEX "policy_versions_workspace_version_idx" ON "policy_versions"("workspace", "version");

CREATE UNIQUE INDEX "sessions_submitter_id_name_key" ON "sessions"("submitter_id", "name");

CREATE INDEX "commands_session_id_id_idx" ON "commands"("session_id", "id");

CREATE INDEX "commands_token_id_id_idx" ON "commands"("token_id", "id");

CREATE INDEX "commands_owner_id_id_idx" ON "commands"("owner_id", "id");

CREATE UNIQUE INDEX "users_email_key" ON "users"("email");

CREATE UNIQUE INDEX "browser_sessions_token_key" ON "browser_sessions"("token");

CREATE INDEX "browser_sessions_user_id_idx" ON "browser_sessions"("user_id");

CREATE INDEX "accounts_user_id_idx" ON "accounts"("user_id");

CREATE UNIQUE INDEX "accounts_provider_id_account_id_key" ON "accounts"("provider_id", "account_id");

CREATE INDEX "verifications_identifier_idx" ON "verifications"("identifier");

CREATE UNIQUE INDEX "invitations_secret_hash_key" ON "invitations"("secret_hash");

CREATE INDEX "invitations_email_idx" ON "invitations"("email");

CREATE UNIQUE INDEX "tokens_secret_hash_key" ON "tokens"("secret_hash");

CREATE INDEX "tokens_owner_id_idx" ON "tokens"("owner_id");

CREATE UNIQUE INDEX "workers_token_id_client_id_key" ON "workers"("token_id", "client_id");

ALTER TABLE "sessions" ADD CONSTRAINT "sessions_worker_id_fkey" FOREIGN KEY ("worker_id") REFERENCES "workers"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "commands" ADD CONSTRAINT "commands_session_id_fkey" FOREIGN KEY ("session_id") REFERENCES "sessions"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "commands" ADD CONSTRAINT "commands_worker_id_fkey" FOREIGN KEY ("worker_id") REFERENCES "workers"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "commands" ADD CONSTRAINT "commands_token_id_fkey" FOREIGN KEY ("token_id") REFERENCES "tokens"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "commands" ADD CONSTRAINT "commands_owner_id_fkey" FOREIGN KEY ("owner_id") REFERENCES "users"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "command_reports" ADD CONSTRAINT "command_reports_command_id_fkey" FOREIGN KEY ("command_id") REFERENCES "commands"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "assessments" ADD CONSTRAINT "assessments_command_id_fkey" FOREIGN KEY ("command_id") REFERENCES "commands"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "decisions" ADD CONSTRAINT "decisions_command_id_fkey" FOREIGN KEY ("command_id") REFERENCES "commands"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "browser_sessions" ADD CONSTRAINT "browser_sessions_user_id_fkey" FOREIGN KEY ("user_id") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "accounts" ADD CONSTRAINT "accounts_user_id_fkey" FOREIGN KEY ("user_id") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "tokens" ADD CONSTRAINT "tokens_owner_id_fkey" FOREIGN KEY ("owner_id") REFERENCES "users"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "workers" ADD CONSTRAINT "workers_token_id_fkey" FOREIGN KEY ("token_id") REFERENCES "tokens"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- The open commands are few, so the queue costs the same however long the history is.
CREATE INDEX "commands_open_idx" ON "commands"("worker_id", "id")
    WHERE "state" IN ('queued', 'running', 'scoring', 'held', 'committing', 'rolling_back', 'undoing');
CREATE INDEX "commands_queued_idx" ON "commands"("session_id") WHERE "state" = 'queued';
CREATE INDEX "commands_held_idx" ON "commands"("held_at") WHERE "state" = 'held';
CREATE INDEX "commands_deadline_idx" ON "commands"("deadline_at") WHERE "deadline_at" IS NOT NULL;
CREATE INDEX "commands_jobs_idx" ON "commands"("id") WHERE "background";
CREATE UNIQUE INDEX "commands_one_at_a_time_key" ON "commands"("session_id") WHERE "blocks_session";
CREATE UNIQUE INDEX "commands_idempotency_key" ON "commands"("idempotency_key") WHERE "idempotency_key" IS NOT NULL;
CREATE UNIQUE INDEX "sessions_default_key" ON "sessions"("submitter_id", "worker_id") WHERE "name" IS NULL;

CREATE FUNCTION "audit_field"("value" TEXT) RETURNS TEXT LANGUAGE sql STABLE AS $$
    SELECT coalesce(octet_length(convert_to("value", 'UTF8')) || ':' || "value", '-')
$$;

-- The lock lasts until the commit, so rows are numbered without gaps and in the order they become visible.
CREATE FUNCTION "audit_link"() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    head RECORD;
BEGIN
    PERFORM pg_advisory_xact_lock(1667330149, 1);
    SELECT "seq", "hash" INTO head FROM "audit_events" ORDER BY "seq" DESC LIMIT 1;
    NEW."seq" := coalesce(head."seq", 0) + 1;
    NEW."previous_hash" := coalesce(head."hash", repeat('0', 64));
    NEW."hash" := encode(sha256(convert_to(
        'caper-audit-1'
        || audit_field(NEW."previous_hash")
        || audit_field(NEW."seq"::text)
        || audit_field(to_char(NEW."at" AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'))
        || audit_field(NEW."kind")
        || audit_field(NEW."actor_type")
        || audit_field(NEW."actor_id")
        || audit_field(NEW."actor_name")
        || audit_field(NEW."command_id")
        || audit_field(NEW."reason")
        || audit_field(NEW."data"),
        'UTF8')), 'hex');
    RETURN NEW;
END
$$;
CREATE TRIGGER "audit_link" BEFORE INSERT ON "audit_events" FOR EACH ROW EXECUTE FUNCTION "audit_link"();

CREATE FUNCTION "audit_refuse_change"() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'The audit history is append-only.';
END
$$;
CREATE TRIGGER "audit_append_only" BEFORE UPDATE OR DELETE OR TRUNCATE ON "audit_events"
    FOR EACH STATEMENT EXECUTE FUNCTION "audit_refuse_change"();
