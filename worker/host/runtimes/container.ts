import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { type Duplex, PassThrough } from "node:stream";
import type { Container, ContainerCreateOptions, HostConfig } from "dockerode";
import { SMALL_HEAP_ENV } from "@/lib/machine/small-heap";
import { frameReader } from "@/worker/channel/frames";
import type { Limits } from "@/worker/channel/messages";
import { type Engine, isNotFound } from "./engine";
import { installationId, keepTail, type Launched, SUPERVISOR_PATH, sessionCaps } from "./runtime";

const OWNER_LABEL = "caper.installation";
const STDOUT = 1;
const MAX_HOSTNAME_LENGTH = 63;

export type Attached = Pick<Launched, "input" | "output" | "ended" | "kill">;

export function labelsOf(home: string): Record<string, string> {
  return { [OWNER_LABEL]: installationId(home) };
}

async function remove(container: Container): Promise<void> {
  await container.remove({ force: true }).catch((error: { statusCode?: number }) => {
    // 409: the engine is removing it already.
    if (!isNotFound(error) && error.statusCode !== 409) throw error;
  });
}

/** dockerode's own attach also sends its options as a body, which the engine can pass on to stdin. */
function attach({ id, modem }: Container): Promise<Duplex> {
  const path = `/containers/${id}/attach?stream=1&stdin=1&stdout=1&stderr=1`;
  const request = {
    path,
    method: "POST",
    hijack: true,
    isStream: true,
    file: Buffer.alloc(0),
    statusCodes: { 200: true },
  };
  return new Promise((resolve, reject) => {
    modem.dial(request, (error: Error | null, socket: unknown) => (error ? reject(error) : resolve(socket as Duplex)));
  });
}

/** The container ends, and is removed, when its stdin closes: so it never outlives the worker. */
export async function startAttached({ docker }: Engine, options: ContainerCreateOptions): Promise<Attached> {
  const container = await docker.createContainer({
    ...options,
    Entrypoint: [],
    Hostname: hostname().slice(0, MAX_HOSTNAME_LENGTH),
    OpenStdin: true,
    StdinOnce: true,
    // Its stdout carries commands' output, which must not end up in the engine's logs.
    HostConfig: {
      ...options.HostConfig,
      AutoRemove: true,
      NetworkMode: "none",
      LogConfig: { Type: "none", Config: {} },
    },
  });
  try {
    const socket = await attach(container);
    const input = new PassThrough();
    let errors = "";
    socket.on(
      "data",
      frameReader((stream, _, payload) => {
        if (stream === STDOUT) input.write(payload);
        else errors = keepTail(errors, payload);
      }),
    );
    const ended = new Promise<string>((resolve) => {
      for (const event of ["end", "close", "error"]) socket.on(event, () => resolve(errors));
    }).finally(() => input.end());
    await container.start();
    return { input, output: socket, ended, kill: () => remove(container) };
  } catch (error) {
    await remove(container);
    throw error;
  }
}

export function startSupervisor(
  engine: Engine,
  home: string,
  limits: Limits,
  { Mounts, ...options }: Pick<ContainerCreateOptions, "Image" | "Cmd"> & Pick<HostConfig, "Mounts">,
): Promise<Attached> {
  const caps = sessionCaps(limits);
  return startAttached(engine, {
    ...options,
    Env: [`PATH=${SUPERVISOR_PATH}`, "LANG=C.UTF-8", ...Object.entries(SMALL_HEAP_ENV).map((pair) => pair.join("="))],
    Labels: labelsOf(home),
    HostConfig: {
      Mounts,
      // The supervisor mounts, pivots, observes and tests for open files. Its commands get none of this.
      CapAdd: ["SYS_ADMIN", "SYS_PTRACE", "LEASE"],
      CapDrop: ["NET_RAW", "AUDIT_WRITE"],
      SecurityOpt: ["seccomp=unconfined", "apparmor=unconfined", "label=disable"],
      // With remapped ids, it would own none of the user's files.
      UsernsMode: "host",
      // Some engines switch ::1 off, and programs expect it of localhost.
      Sysctls: existsSync("/proc/sys/net/ipv6") ? { "net.ipv6.conf.lo.disable_ipv6": "0" } : {},
      MaskedPaths: [],
      ReadonlyPaths: [],
      Memory: caps.memoryBytes,
      MemorySwap: caps.memoryBytes,
      PidsLimit: caps.processes,
    },
  });
}

export async function removeContainers({ docker }: Engine, home: string): Promise<void> {
  const filters = { label: [`${OWNER_LABEL}=${installationId(home)}`] };
  const orphans = await docker.listContainers({ all: true, filters });
  await Promise.all(orphans.map(({ Id }) => remove(docker.getContainer(Id))));
}
