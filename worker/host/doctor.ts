import { mkdirSync, realpathSync, statfsSync } from "node:fs";
import { release } from "node:os";
import { messageOf } from "@/lib/domain/common/errors";
import { listNames } from "@/lib/entries/entries";
import { limitsOf, loadConfig, MIB, type WorkerConfig } from "./config";
import { createCgroups, removeCgroups } from "./runtimes/cgroups";
import { chooseRuntime } from "./runtimes/choose";
import { describeEngine, type Engine, findEngine, whyUnfit } from "./runtimes/engine";
import { DEFAULT_IMAGE, hasImage } from "./runtimes/image";
import type { RuntimeName } from "./runtimes/runtime";
import { setAsideFolder } from "./sessions/store";
import { describeSetAside } from "./sessions/upgrade";
import { proveSandbox } from "./trial";

const OLDEST_KERNEL = [5, 12] as const;
const LOW_DISK_MIB = 1024;

export interface Check {
  name: string;
  status: "ok" | "warn" | "fail";
  detail: string;
  remedy?: string;
}

function checkKernel(version: string): Check {
  const [major = 0, minor = 0] = version.split(".").map((part) => Number.parseInt(part, 10));
  const check = { name: "Kernel", detail: `Linux ${version}` };
  if (major > OLDEST_KERNEL[0] || (major === OLDEST_KERNEL[0] && minor >= OLDEST_KERNEL[1]))
    return { ...check, status: "ok" };
  return { ...check, status: "fail", remedy: `Upgrade to Linux ${OLDEST_KERNEL.join(".")} or later.` };
}

async function checkEngine(
  engine: Engine | undefined,
  unfit: string | undefined,
  runtime: RuntimeName | "auto",
): Promise<Check> {
  const name = "Docker engine";
  if (!engine && runtime === "docker") {
    return {
      name,
      status: "fail",
      detail: "none answers",
      remedy: "Start Docker, set DOCKER_HOST, or set CAPER_RUNTIME=local.",
    };
  }
  if (!engine) return { name, status: "ok", detail: "none in use, so commands run in the local runtime" };
  const detail = describeEngine(engine);
  if (unfit && runtime === "auto") return { name, status: "ok", detail: `${detail} is not used: ${unfit}` };
  if (unfit) {
    const remedy = "Set CAPER_RUNTIME=local, or use an engine that runs as root.";
    return { name, status: "fail", detail: `${detail} cannot be used: ${unfit}`, remedy };
  }
  if (!engine.virtual || (await hasImage(engine))) return { name, status: "ok", detail };
  return {
    name,
    status: "fail",
    detail: `${detail} lacks the image ${DEFAULT_IMAGE}`,
    remedy: "Run: caper image build",
  };
}

function checkLimits(config: WorkerConfig, hardCaps: boolean): Check {
  const { memoryMiB, processes, outputMiB, diskMiB } = config.limits;
  const stated = `${memoryMiB} MiB of memory, ${processes} processes, ${outputMiB} MiB of output and ${diskMiB} MiB of disk a command`;
  if (hardCaps)
    return { name: "Limits", status: "ok", detail: `${stated}; disk is checked five times a second, with no hard cap` };
  return {
    name: "Limits",
    status: "warn",
    detail: `${stated}; without cgroups, memory and disk have no hard cap and are only checked five times a second`,
    remedy: "For a hard cap on memory, use the docker runtime, or run the worker in a systemd unit with MemoryMax.",
  };
}

function checkDisk(home: string): Check {
  const { bavail, bsize } = statfsSync(home);
  const free = Math.floor((bavail * bsize) / MIB);
  const check = { name: "Disk", detail: `${free} MiB free in ${home}` };
  return free >= LOW_DISK_MIB
    ? { ...check, status: "ok" }
    : { ...check, status: "warn", remedy: "Free some space, or move CAPER_HOME." };
}

function checkSetAside(home: string): Check[] {
  const folder = setAsideFolder(home);
  if (listNames(folder).length === 0) return [];
  return [
    {
      name: "Earlier sessions",
      status: "warn",
      detail: "their changes were set aside",
      remedy: describeSetAside(folder),
    },
  ];
}

function hasCgroups(config: WorkerConfig): boolean {
  const name = `caper-doctor-${process.pid}`;
  const made = createCgroups(name, limitsOf(config)).length > 0;
  removeCgroups(name);
  return made;
}

async function checkSandbox(runtime: RuntimeName, home: string): Promise<Check> {
  try {
    await proveSandbox(await chooseRuntime(runtime, home), home, { remember: false });
    return { name: "Sandbox", status: "ok", detail: `a trial command ran and committed in the ${runtime} runtime` };
  } catch (error) {
    return {
      name: "Sandbox",
      status: "fail",
      detail: `the ${runtime} runtime cannot run a command`,
      remedy: messageOf(error),
    };
  }
}

/** What `caper doctor` says about this machine as a worker. */
export async function checkWorker(options: { home: string; runtime: RuntimeName | "auto" }): Promise<Check[]> {
  mkdirSync(options.home, { recursive: true, mode: 0o700 });
  const home = realpathSync(options.home);
  let config: WorkerConfig;
  try {
    config = loadConfig(home);
  } catch (error) {
    return [
      { name: "Worker settings", status: "fail", detail: messageOf(error), remedy: "Correct the file, or delete it." },
    ];
  }
  const found = options.runtime === "local" ? undefined : await findEngine();
  const unfit = found && (await whyUnfit(found));
  const engine = unfit ? undefined : found;
  const about = await engine?.docker.info();
  const engineCheck = await checkEngine(found, unfit, options.runtime);
  return [
    checkKernel(about?.KernelVersion ?? release()),
    engineCheck,
    ...(engineCheck.status === "ok" ? [await checkSandbox(engine ? "docker" : "local", home)] : []),
    checkLimits(
      config,
      about ? about.MemoryLimit && about.PidsLimit : process.platform === "linux" && hasCgroups(config),
    ),
    checkDisk(home),
    ...checkSetAside(home),
  ];
}
