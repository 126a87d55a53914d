import { dirname, join } from "node:path";
import { C_COMPILER, ensurePackages } from "@/lib/machine/system-packages";
import { compileScript } from "@/worker/host/runtimes/programs";
import { build } from "./build/parts";
import { step } from "./build/step";
import { pythonTools } from "./python-tools";

await build("prisma");
await ensurePackages(C_COMPILER);
// An old compiler warns of hardening that it lacks: _FORTIFY_SOURCE=3, or clang's stack clash protection on arm64.
const WARNINGS = "-Wall -Wextra -Werror -Wno-cpp -Wno-unused-command-line-argument";
const compile = compileScript("../../../.cache/native-check", WARNINGS);
const python = await pythonTools();
const results = [
  step("biome", ["check", "--error-on-warnings"]),
  step("tsc", []),
  step(join(python, "ruff"), ["check", "--quiet", "--no-cache", "sdk/python"]),
  step(join(python, "ruff"), ["format", "--check", "--quiet", "--no-cache", "sdk/python"]),
  step(join(python, "ty"), ["check", "--error-on-warning", "--project", "sdk/python", "--python", dirname(python)]),
  step("sh", ["-c", `cd worker/sandbox/native && ${compile}`]),
];
process.exitCode = results.every(Boolean) ? 0 : 1;
