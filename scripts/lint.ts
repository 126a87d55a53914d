import { readdirSync } from "node:fs";
import { C_COMPILER, ensurePackages } from "@/lib/host/system-packages";
import { inRoot } from "./build/inputs";
import { build } from "./build/parts";
import { step } from "./build/step";

await build("prisma");
await ensurePackages(C_COMPILER);
const sources = readdirSync(inRoot("worker/native")).filter((name) => name.endsWith(".c"));
const results = [
  step("biome", ["check", "--error-on-warnings"]),
  step("tsc", []),
  step("cc", [
    "-O2",
    "-pthread",
    "-Wall",
    "-Wextra",
    "-Werror",
    "-o",
    ".cache/native-check",
    ...sources.map((name) => `worker/native/${name}`),
  ]),
];
process.exitCode = results.every(Boolean) ? 0 : 1;
