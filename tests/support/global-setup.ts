import { existsSync } from "node:fs";
import { inRoot } from "@/scripts/build/inputs";
import { build } from "@/scripts/build/parts";
import { NO_TELEMETRY } from "@/scripts/build/tool";
import { cleanUp } from "./cleanup";
import { shareServices } from "./services";

export default async function setUpRun(): Promise<() => Promise<void>> {
  if (existsSync(inRoot(".dev.env"))) process.loadEnvFile(inRoot(".dev.env"));
  Object.assign(process.env, NO_TELEMETRY);
  // Tests never reach the developer's own installation, database or model.
  for (const name of Object.keys(process.env)) {
    if (/^(CAPER_(?!TEST_|BUILD_)|OPENAI_|DATABASE_URL$)/.test(name)) delete process.env[name];
  }
  await build("prisma");
  await shareServices();
  return cleanUp;
}
