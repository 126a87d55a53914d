import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { withLock } from "@/lib/machine/lock";
import { buildApp } from "./app";
import { bundleCli, bundleSdk, bundleSupervisor } from "./bundles";
import { buildHelper, HELPER_OUTPUT } from "./helper";
import { hashInputs, inRoot } from "./inputs";
import { runTool } from "./tool";

export const PART_NAMES = ["prisma", "cli", "supervisor", "helper", "sdk", "app"] as const;
export type PartName = (typeof PART_NAMES)[number];

interface Part {
  needs?: PartName;
  inputs: string[];
  output: string;
  make(hash: string): Promise<void>;
}

const PARTS: Record<PartName, Part> = {
  prisma: {
    inputs: ["prisma/schema", "prisma.config.ts"],
    output: "lib/generated",
    // `generate` never runs the schema engine, but downloads it unless this names some executable.
    make: () =>
      runTool("prisma", ["generate", "--schema", "prisma/schema"], { PRISMA_SCHEMA_ENGINE_BINARY: process.execPath }),
  },
  cli: {
    needs: "prisma",
    inputs: ["cli", "sdk", "lib", "worker", "prisma/schema", "package.json", "scripts/build/bundles.ts"],
    output: "dist/caper.cjs",
    make: bundleCli,
  },
  supervisor: {
    inputs: ["worker", "lib/domain", "lib/entries", "lib/machine", "scripts/build/bundles.ts"],
    output: "dist/supervisor.cjs",
    make: bundleSupervisor,
  },
  helper: {
    inputs: ["worker/sandbox/native", "worker/host/runtimes/programs.ts"],
    output: HELPER_OUTPUT,
    make: buildHelper,
  },
  sdk: {
    inputs: ["sdk", "lib/domain", "lib/machine", "scripts/build/bundles.ts"],
    output: "dist/sdk/index.js",
    make: bundleSdk,
  },
  app: {
    needs: "prisma",
    inputs: [
      ...["app", "components", "public", "lib/approver", "lib/domain", "lib/machine", "lib/server", "prisma"],
      ...["next.config.ts", "proxy.ts", "instrumentation.ts", "postcss.config.mjs", "scripts/build/app.ts"],
    ],
    output: "dist/app/server.js",
    make: buildApp,
  },
};

export function isPart(name: string): name is PartName {
  return Object.hasOwn(PARTS, name);
}

async function buildPart(name: PartName): Promise<void> {
  const { needs, inputs, output, make } = PARTS[name];
  if (needs) await buildPart(needs);
  const hash = hashInputs([...inputs, "package-lock.json"]);
  const stamp = inRoot(".cache", `${name}.built`);
  const isFresh = (): boolean =>
    existsSync(inRoot(output)) && existsSync(stamp) && readFileSync(stamp, "utf8") === hash;
  if (isFresh()) return;
  await withLock(inRoot(".cache", `${name}.lock`), async () => {
    if (isFresh()) return;
    rmSync(stamp, { force: true });
    await make(hash);
    writeFileSync(stamp, hash);
  });
}

/** Builds each of these parts whose inputs changed. Several processes may call it at once. */
export async function build(...names: PartName[]): Promise<void> {
  for (const name of names) await buildPart(name);
}
