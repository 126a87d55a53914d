ALTER TABLE "workers" ADD COLUMN "sealing_key" TEXT;

ALTER TABLE "commands" ADD COLUMN "changed_reads" TEXT[] DEFAULT ARRAY[]::TEXT[];
