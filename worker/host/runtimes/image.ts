import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { findProgram } from "@/lib/machine/processes";
import { ensurePackages, type SystemPackage } from "@/lib/machine/system-packages";
import { type Engine, finishProgress, importImage, isNotFound, requireEngine } from "./engine";

export const DEFAULT_IMAGE = "caper-sandbox:1";

const ONLINE_BASE = "node:22-bookworm-slim";
const PACKAGES = `bash bsdextrautils bzip2 ca-certificates cron curl file g++ gawk gcc gdb git jq less libc6-dev make
  netbase openssh-client patch procps python-is-python3 python3 python3-pip python3-venv ripgrep rsync sqlite3 strace sudo tree
  unzip wget xz-utils zip`.split(/\s+/);

const MMDEBSTRAP: SystemPackage = {
  name: "mmdebstrap",
  apt: ["mmdebstrap"],
  elsewhere: "It builds the sandbox image from apt's sources, so it needs Debian or Ubuntu.",
  isPresent: () => findProgram("mmdebstrap") !== undefined,
};

export interface ImageOptions {
  offline?: boolean;
  onProgress?: (message: string) => void;
}

async function buildOnline(engine: Engine, onProgress: (message: string) => void): Promise<void> {
  const context = mkdtempSync(join(tmpdir(), "caper-image-"));
  const install = `apt-get install --yes --no-install-recommends ${PACKAGES.join(" ")}`;
  writeFileSync(
    join(context, "Dockerfile"),
    `FROM ${ONLINE_BASE}\nRUN apt-get update && DEBIAN_FRONTEND=noninteractive ${install} && rm -rf /var/lib/apt/lists/*\n`,
  );
  try {
    const stream = await engine.docker.buildImage(
      { context, src: ["Dockerfile"] },
      { t: DEFAULT_IMAGE, forcerm: true },
    );
    await finishProgress(engine, stream, (line) => line.startsWith("Step") && onProgress(line.slice(0, 80)));
  } finally {
    rmSync(context, { recursive: true, force: true });
  }
}

/** The distribution's own, where they can be told apart: one broken source would fail the whole build. */
function aptSources(): string[] {
  const folder = "/etc/apt/sources.list.d";
  const listed = existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
  const sources = ["/etc/apt/sources.list", ...listed].filter(
    (path) => /\.(list|sources)$/.test(path) && existsSync(path) && /^(deb|Types:)\s/m.test(readFileSync(path, "utf8")),
  );
  const distribution = sources.filter((path) => /\/(sources\.list|(debian|ubuntu)\.sources)$/.test(path));
  return distribution.length > 0 ? distribution : sources;
}

/** The distribution's Node is often too old for projects, so an upstream build that runs Caper is copied instead. */
function nodeOptions(): string[] {
  const npm = join(dirname(dirname(process.execPath)), "lib/node_modules/npm");
  const isSelfContained = !Object.entries(process.config.variables).some(
    ([name, value]) => name.startsWith("node_shared") && String(value) === "true",
  );
  if (!isSelfContained || !existsSync(npm)) return ["--include=nodejs,npm"];
  return [
    'mkdir -p "$1/usr/local/lib/node_modules"',
    `copy-in ${JSON.stringify(process.execPath)} /usr/local/bin`,
    `copy-in ${JSON.stringify(npm)} /usr/local/lib/node_modules`,
    'for name in npm npx; do ln -s ../lib/node_modules/npm/bin/$name-cli.js "$1/usr/local/bin/$name"; done',
  ].map((hook) => `--customize-hook=${hook}`);
}

async function bootstrap(archive: string, onProgress: (message: string) => void): Promise<void> {
  const suite = /^VERSION_CODENAME=(\w+)/m.exec(readFileSync("/etc/os-release", "utf8"))?.[1] ?? "stable";
  const options = [
    "--variant=minbase",
    `--include=${PACKAGES.join(",")}`,
    "--dpkgopt=path-exclude=/usr/share/doc/*",
    "--dpkgopt=path-exclude=/usr/share/locale/*",
    "--dpkgopt=force-unsafe-io",
    ...nodeOptions(),
  ];
  const child = spawn("mmdebstrap", [...options, suite, archive, ...aptSources()], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  const lines: string[] = [];
  createInterface({ input: child.stderr }).on("line", (line) => {
    lines.push(line);
    if (/^I: .*\.\.\.$/.test(line)) onProgress(line.slice(3));
  });
  const [status] = await once(child, "close");
  if (status !== 0) throw new Error(`mmdebstrap could not build the image:\n${lines.slice(-12).join("\n")}`);
}

async function buildOffline(engine: Engine, onProgress: (message: string) => void): Promise<void> {
  await ensurePackages(MMDEBSTRAP);
  const folder = mkdtempSync(join(tmpdir(), "caper-image-"));
  const archive = join(folder, "root.tar");
  try {
    await bootstrap(archive, onProgress);
    onProgress("importing the image");
    await importImage(engine, createReadStream(archive), DEFAULT_IMAGE);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export async function buildImage({ offline = false, onProgress = () => {} }: ImageOptions = {}): Promise<void> {
  await (offline ? buildOffline : buildOnline)(await requireEngine(), onProgress);
}

export async function hasImage({ docker }: Engine, name: string = DEFAULT_IMAGE): Promise<boolean> {
  try {
    await docker.getImage(name).inspect();
    return true;
  } catch (error) {
    if (isNotFound(error)) return false;
    throw error;
  }
}

/** Builds the default image unless the engine has it, from apt's sources when nothing can be pulled. */
export async function ensureImage({ offline = false, onProgress = () => {} }: ImageOptions = {}): Promise<void> {
  if (await hasImage(await requireEngine())) return;
  onProgress("building the sandbox image, which takes a few minutes, once");
  await buildImage({ offline, onProgress }).catch((error: Error) => {
    if (offline) throw error;
    onProgress(`could not build from ${ONLINE_BASE} (${error.message.trim()}); building from apt's sources`);
    return buildImage({ offline: true, onProgress });
  });
}
