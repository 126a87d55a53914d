import { execFile, spawnSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { withLock } from "@/lib/machine/lock";
import { withProgress } from "@/lib/machine/progress";
import { ensurePackages } from "@/lib/machine/system-packages";
import { cacheFolder } from "@/tests/support/tools";
import { hashInputs, inRoot } from "./build/inputs";

const REQUIREMENTS = "sdk/python/requirements-dev.txt";
const INTERPRETERS = ["/usr/bin/python3", "python3", "python3.13", "python3.12", "python3.11"];

function findPython(): string | undefined {
  const check = "import ensurepip, sys; sys.exit(sys.version_info < (3, 11))";
  return INTERPRETERS.find((name) => spawnSync(name, ["-c", check]).status === 0);
}

async function install(folder: string): Promise<void> {
  rmSync(folder, { recursive: true, force: true });
  await promisify(execFile)(findPython() ?? "python3", ["-m", "venv", folder]);
  // Every version is locked, so pip has nothing to resolve. Only the modules that are imported get compiled.
  const flags = ["--quiet", "--no-deps", "--no-compile", "--no-input", "--disable-pip-version-check"];
  await promisify(execFile)(join(folder, "bin/pip"), ["install", ...flags, "--requirement", inRoot(REQUIREMENTS)]);
}

/** The `bin` of a virtual environment with ruff, ty, pytest and the agent libraries, from pip's own registry settings. */
export async function pythonTools(): Promise<string> {
  const folder = join(cacheFolder(), `python-${hashInputs([REQUIREMENTS])}`);
  const stamp = join(folder, "installed");
  // The interpreter is a link, which an upgrade of the system may break.
  const isReady = (): boolean => existsSync(stamp) && existsSync(join(folder, "bin/python"));
  await withLock(`${folder}.lock`, async () => {
    if (isReady()) return;
    await ensurePackages({
      name: "Python 3.11 or later with venv",
      apt: ["python3", "python3-venv"],
      elsewhere: "Install Python 3.11 or later.",
      isPresent: () => findPython() !== undefined,
    });
    await withProgress("Installing the Python SDK's development tools", () => install(folder));
    writeFileSync(stamp, "");
  });
  return join(folder, "bin");
}
