import { C_COMPILER, ensurePackages } from "@/lib/machine/system-packages";
import { compileScript } from "@/worker/host/runtimes/programs";
import { build } from "./build/parts";
import { step } from "./build/step";

await build("prisma");
await ensurePackages(C_COMPILER);
// An old compiler warns of hardening that it lacks: _FORTIFY_SOURCE=3, or clang's stack clash protection on arm64.
const WARNINGS = "-Wall -Wextra -Werror -Wno-cpp -Wno-unused-command-line-argument";
const compile = compileScript("../../../.cache/native-check", WARNINGS);
const results = [
  step("biome", ["check", "--error-on-warnings"]),
  step("tsc", []),
  step("sh", ["-c", `cd worker/sandbox/native && ${compile}`]),
];
process.exitCode = results.every(Boolean) ? 0 : 1;
