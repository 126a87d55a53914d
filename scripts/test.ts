import { spawnSync } from "node:child_process";
import { POSTGRESQL } from "@/lib/machine/postgres/installation";
import { findProgram } from "@/lib/machine/processes";
import { C_COMPILER, ensurePackages, type SystemPackage } from "@/lib/machine/system-packages";
import { CHROMIUM } from "@/tests/support/browser";
import { cleanUp } from "@/tests/support/cleanup";
import { service } from "@/tests/support/services";
import { build, PART_NAMES } from "./build/parts";
import { step } from "./build/step";

/** Programs that the tests run, each with the Debian package that has it. */
const TOOLS = {
  git: "git",
  make: "make",
  gdb: "gdb",
  readelf: "binutils",
  curl: "curl",
  openssl: "openssl",
  psql: "postgresql-client",
  ssh: "openssh-client",
  ip: "iproute2",
  sqlite3: "sqlite3",
  zip: "zip",
  "mkfs.ext4": "e2fsprogs",
};

function tool([name, apt]: [string, string]): SystemPackage {
  return {
    name,
    apt: [apt],
    elsewhere: `Install ${name}.`,
    isPresent: () => findProgram(name, ["/usr/sbin", "/sbin"]) !== undefined,
  };
}

const PYTHON: SystemPackage = {
  name: "Python with venv and pip",
  apt: ["python3", "python3-venv", "python3-pip"],
  elsewhere: "Install Python 3.",
  isPresent: () => spawnSync("/usr/bin/python3", ["-c", "import ensurepip, pip"]).status === 0,
};

const SANITISERS: SystemPackage = {
  name: "AddressSanitizer and UBSan",
  // Debian's gcc depends on its own.
  apt: spawnSync("cc", ["--version"]).stdout?.includes("clang") ? ["libclang-rt-dev"] : ["gcc", "libc6-dev"],
  elsewhere: "Install libasan and libubsan.",
  isPresent: () =>
    spawnSync("cc", ["-fsanitize=address,undefined", "-xc", "-o", "/dev/null", "-"], { input: "int main(void) {}" })
      .status === 0,
};

// `npm test -- FILTER…` runs only the files that match, each with its own runner.
const filters = process.argv.slice(2);
const isBrowser = (filter: string): boolean => /tests\/browser|\.spec\./.test(filter);
const runsBrowser = filters.length === 0 || filters.some(isBrowser);
const runsOthers = !runsBrowser || filters.length === 0 || filters.some((filter) => !isBrowser(filter));

await ensurePackages(
  POSTGRESQL,
  C_COMPILER,
  SANITISERS,
  PYTHON,
  ...Object.entries(TOOLS).map(tool),
  ...(runsBrowser ? [CHROMIUM] : []),
);
if (filters.length === 0) {
  // The first build of the sandbox image takes minutes, which must not count against some test's time limit.
  await Promise.all([build(...PART_NAMES), service("engine").finally(cleanUp)]);
  delete process.env.DOCKER_HOST;
}
const results = [
  !runsBrowser || step("playwright", ["test", ...filters.filter(isBrowser)]),
  !runsOthers || step("vitest", ["run", ...filters.filter((filter) => !isBrowser(filter))]),
];
process.exitCode = results.every(Boolean) ? 0 : 1;
