ALTER TABLE "assessments"
  ADD COLUMN "model_releases" JSONB,
  ADD COLUMN "model_trusted" BOOLEAN,
  ADD COLUMN "objection" JSONB;
