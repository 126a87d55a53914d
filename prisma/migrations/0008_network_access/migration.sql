-- An approval from before this migration covered everything on its host.
ALTER TABLE "connection_holds"
    ADD COLUMN "access" TEXT NOT NULL DEFAULT 'write',
    ADD COLUMN "acts" TEXT[] DEFAULT ARRAY[]::TEXT[],
    ADD COLUMN "inbound" BOOLEAN NOT NULL DEFAULT false,
    ADD COLUMN "amendment" JSONB;
