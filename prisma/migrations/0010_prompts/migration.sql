ALTER TABLE "connection_holds" ADD COLUMN "comment" TEXT;

CREATE TABLE "prompt_keys" (
    "id" TEXT NOT NULL,
    "secret_hash" TEXT NOT NULL,
    "token_id" TEXT NOT NULL,
    "agent_token_id" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "prompt_keys_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "prompt_grants" (
    "secret_hash" TEXT NOT NULL,
    "key_id" TEXT NOT NULL,
    "command_id" TEXT NOT NULL,
    "report_hash" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "prompt_grants_pkey" PRIMARY KEY ("secret_hash")
);

CREATE UNIQUE INDEX "prompt_keys_secret_hash_key" ON "prompt_keys"("secret_hash");

CREATE UNIQUE INDEX "prompt_keys_token_id_agent_token_id_key" ON "prompt_keys"("token_id", "agent_token_id");

ALTER TABLE "prompt_grants" ADD CONSTRAINT "prompt_grants_key_id_fkey" FOREIGN KEY ("key_id") REFERENCES "prompt_keys"("id") ON DELETE CASCADE ON UPDATE CASCADE;
