import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import Docker from "dockerode";
import { sha256 } from "@/lib/domain/common/sha256";
import { readJson } from "@/lib/machine/files";

const PROBE_TIMEOUT_MS = 2000;
/** The newest API that the runtime is written against. An engine that has dropped it names its oldest. */
const PREFERRED_API = "1.41";

export interface Engine {
  docker: Docker;
  address: string;
  product: "Docker" | "Podman";
  version: string;
  /** The engine is in a virtual machine, where the host's folders cannot hold overlay layers. */
  virtual: boolean;
}

/** dockerode ignores Docker's contexts. */
function contextAddress(): string | undefined {
  const folder = process.env.DOCKER_CONFIG ?? join(homedir(), ".docker");
  const name = process.env.DOCKER_CONTEXT ?? readJson(join(folder, "config.json"))?.currentContext;
  if (typeof name !== "string" || name === "") return undefined;
  const meta = readJson(join(folder, "contexts", "meta", sha256(name), "meta.json"));
  return (meta?.Endpoints as { docker?: { Host?: string } } | undefined)?.docker?.Host;
}

function candidateAddresses(): string[] {
  if (process.env.DOCKER_HOST) return [process.env.DOCKER_HOST];
  const sockets = [
    "/var/run/docker.sock",
    join(process.env.XDG_RUNTIME_DIR ?? "/run", "docker.sock"),
    join(homedir(), ".docker", "run", "docker.sock"),
  ];
  return [contextAddress() ?? [], sockets.filter(existsSync).map((path) => `unix://${path}`)].flat();
}

async function connect(address: string): Promise<Engine> {
  // For TCP and SSH, dockerode reads DOCKER_HOST and the TLS settings itself.
  const options = address.startsWith("unix://") ? { socketPath: address.slice("unix://".length) } : {};
  const about = await new Docker({ ...options, timeout: PROBE_TIMEOUT_MS }).version();
  const api = about.MinAPIVersion > PREFERRED_API ? about.MinAPIVersion : PREFERRED_API;
  return {
    docker: new Docker({ ...options, version: `v${api}` }),
    address,
    product: about.Components?.some(({ Name }) => Name.includes("Podman")) ? "Podman" : "Docker",
    version: about.Version,
    virtual: process.platform !== "linux" || /Desktop/.test(about.Platform?.Name ?? ""),
  };
}

export function describeEngine({ product, version, address }: Engine): string {
  return `${product} ${version} at ${address}`;
}

/** Why an engine cannot run commands over this machine's files, if it cannot. */
export async function whyUnfit({ docker, product, virtual }: Engine): Promise<string | undefined> {
  if (virtual) return undefined;
  const about: { Rootless?: boolean; SecurityOptions?: string[] } = await docker.info();
  if (!about.Rootless && !about.SecurityOptions?.includes("name=rootless")) return undefined;
  return `rootless ${product} shows the machine's files under other owners, and has no more rights than the local runtime`;
}

/** The first engine that answers, if any. */
export async function findEngine(): Promise<Engine | undefined> {
  for (const address of candidateAddresses()) {
    const engine = await connect(address).catch(() => undefined);
    if (engine) return engine;
  }
  return undefined;
}

export async function requireEngine(): Promise<Engine> {
  const engine = await findEngine();
  if (engine) return engine;
  const where = process.env.DOCKER_HOST ? `at ${process.env.DOCKER_HOST}` : "on this machine";
  throw new Error(`No Docker engine answers ${where}. Start Docker, or set DOCKER_HOST to an engine that you may use.`);
}

export function isNotFound(error: unknown): boolean {
  return (error as { statusCode?: number }).statusCode === 404;
}

/** The tag goes in the name, since Podman ignores the parameter `tag`. */
export async function importImage(engine: Engine, archive: NodeJS.ReadableStream, name: string): Promise<void> {
  await finishProgress(engine, await engine.docker.importImage(archive, { repo: name }));
}

/** Waits for a pull, build or import. dockerode's own helper reports success over an error record. */
export function finishProgress(
  { docker }: Engine,
  stream: NodeJS.ReadableStream,
  onLine: (line: string) => void = () => {},
): Promise<void> {
  return new Promise((resolve, reject) => {
    docker.modem.followProgress(
      stream,
      (error: Error | null, records: { error?: string }[]) => {
        const failure = error?.message ?? records.find((record) => record.error)?.error;
        if (failure) reject(new Error(failure));
        else resolve();
      },
      (record: { stream?: string }) => record.stream?.trim() && onLine(record.stream.trim()),
    );
  });
}
