import { spawn } from "node:child_process";
import { openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Docker from "dockerode";
import { tryLock } from "@/lib/machine/lock";
import { findProgram, hasExited, isRoot, stopChild, tiedToThisProcess } from "@/lib/machine/processes";
import { ensurePackages, type SystemPackage } from "@/lib/machine/system-packages";
import { onCleanUp, tempFolder } from "./cleanup";
import { cacheFolder } from "./tools";
import { until } from "./until";

const SYSTEM_FOLDERS = ["/usr/sbin", "/sbin"];

const DOCKER_ENGINE: SystemPackage = {
  name: "a Docker engine",
  apt: ["docker.io"],
  elsewhere: "Install one, or set CAPER_TEST_DOCKER_HOST.",
  isPresent: () => findProgram("dockerd", SYSTEM_FOLDERS) !== undefined,
};

/** Kept between runs for the sake of the sandbox image, unless another run is using it. */
function dataRoot(): string {
  const cache = cacheFolder();
  const lock = tryLock(join(cache, "docker.lock"));
  if (lock.kind === "busy") return tempFolder("docker-data");
  onCleanUp(lock.release);
  return join(cache, "docker");
}

/** Starts an engine of the tests' own that leaves the machine's network alone, and gives its DOCKER_HOST. */
export async function startEngine(): Promise<string> {
  if (process.env.CAPER_TEST_DOCKER_HOST) return process.env.CAPER_TEST_DOCKER_HOST;
  if (!isRoot()) {
    throw new Error(
      "Only root can start a private Docker engine. Name one that the tests may use, such as " +
        "CAPER_TEST_DOCKER_HOST=unix:///var/run/docker.sock, or run them with sudo.",
    );
  }
  await ensurePackages(DOCKER_ENGINE);
  const folder = tempFolder("docker");
  const [socketPath, log, config] = [join(folder, "docker.sock"), join(folder, "log"), join(folder, "daemon.json")];
  writeFileSync(config, "{}");
  const args = [
    ...["--data-root", dataRoot(), "--exec-root", join(folder, "exec"), "--pidfile", join(folder, "pid")],
    ...["--config-file", config, "-H", `unix://${socketPath}`],
    ...["--bridge=none", "--iptables=false", "--ip-forward=false", "--ip-masq=false"],
  ];
  const output = openSync(log, "a");
  const engine = spawn(...tiedToThisProcess(findProgram("dockerd", SYSTEM_FOLDERS) ?? "dockerd", args, "TERM"), {
    env: { ...process.env, PATH: [process.env.PATH, ...SYSTEM_FOLDERS].join(":") },
    stdio: ["ignore", output, output],
  });
  onCleanUp(() => stopChild(engine, "SIGTERM", 30_000));
  await until("the Docker engine answers", () => {
    if (hasExited(engine)) throw new Error(`dockerd ended:\n${readFileSync(log, "utf8").slice(-2000)}`);
    return new Docker({ socketPath }).ping().catch(() => false);
  });
  return `unix://${socketPath}`;
}
