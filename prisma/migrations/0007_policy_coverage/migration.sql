ALTER TABLE "commands" ADD COLUMN "policy_folders" TEXT[] DEFAULT ARRAY[]::TEXT[];

ALTER TABLE "command_reports" ADD COLUMN "places" JSONB;
