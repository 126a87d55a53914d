import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { type Duplex, PassThrough } from "node:stream";
import type { Container, ContainerCreateOptions, MountSettings } from "dockerode";
import { frameReader } from "@/worker/channel/frames";
import { SMALL_HEAP_ENV } from "@/worker/small-heap";
import { bindEach, bindTogether, CONTAINER_FOLDER, insideContainer } from "./docker-mounts";
import { type Engine, isNotFound } from "./engine";
import { DEFAULT_IMAGE, ensureImage } from "./image";
import { inspectImage, mountImageRoot, ROOT_FOLDER } from "./image-root";
import { installationId, keepTail, type Launched, type Launcher, type LaunchRequest, sessionCaps } from "./launcher";
import { compileScript, programsFolder, supervisorArguments } from "./programs";

const HELPER = "caper-sys-docker";
const PROGRAMS = `${CONTAINER_FOLDER}/programs`;
const VOLUME_STATE = `${CONTAINER_FOLDER}/state`;
const DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const OWNER_LABEL = "caper.installation";
const STDOUT = 1;

type Attached = Pick<Launched, "input" | "output" | "ended" | "kill">;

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
async function startAttached({ docker }: Engine, options: ContainerCreateOptions): Promise<Attached> {
  const container = await docker.createContainer({
    ...options,
    Image: DEFAULT_IMAGE,
    Entrypoint: [],
    Hostname: "caper",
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

function environmentOf(assignments: string[] | null | undefined): Record<string, string> {
  const entries = (assignments ?? []).map((text) => [
    text.slice(0, text.indexOf("=")),
    text.slice(text.indexOf("=") + 1),
  ]);
  return { PATH: DEFAULT_PATH, ...Object.fromEntries(entries) };
}

/** Runs each supervisor in a container of its own. */
export async function dockerLauncher(
  engine: Engine,
  home: string,
  onProgress: (message: string) => void,
): Promise<Launcher> {
  const { docker } = engine;
  await ensureImage({ onProgress });
  const programs = programsFolder(home);
  const programsMount: MountSettings = { Type: "bind", Source: programs, Target: PROGRAMS };
  const installation = installationId(home);
  const Labels = { [OWNER_LABEL]: installation };
  const stateVolume = (key: string): string => `caper-${installation}-${key}`;

  if (!existsSync(join(programs, HELPER))) {
    onProgress("compiling the sandbox helper in the image");
    const HostConfig = { Mounts: [programsMount], SecurityOpt: ["label=disable"] };
    const { ended } = await startAttached(engine, {
      Cmd: ["sh", "-c", compileScript(HELPER)],
      WorkingDir: PROGRAMS,
      Labels,
      HostConfig,
    });
    const errors = await ended;
    if (!existsSync(join(programs, HELPER)))
      throw new Error(`The sandbox helper did not compile. Run: caper image build\n${errors}`);
  }

  async function launch({ key, state, folders, image, limits }: LaunchRequest): Promise<Launched> {
    mkdirSync(state, { recursive: true });
    const rootImage = await inspectImage(engine, image ?? DEFAULT_IMAGE);
    const mounts: MountSettings[] = [
      { ...programsMount, ReadOnly: true },
      ...(image ? [await mountImageRoot(engine, rootImage.Id, Labels)] : []),
      ...(engine.virtual
        ? [{ Type: "volume", Source: stateVolume(key), Target: VOLUME_STATE } as const, ...bindEach(folders)]
        : bindTogether(state, folders)),
    ];
    const caps = sessionCaps(limits);
    const attached = await startAttached(engine, {
      Cmd: ["node", ...supervisorArguments(PROGRAMS)],
      Env: [`PATH=${DEFAULT_PATH}`, "LANG=C.UTF-8", ...Object.entries(SMALL_HEAP_ENV).map((pair) => pair.join("="))],
      Labels,
      HostConfig: {
        Mounts: mounts,
        // The supervisor mounts, pivots and observes. Its commands get none of this, and a filter of their own.
        CapAdd: ["SYS_ADMIN", "SYS_PTRACE"],
        CapDrop: ["NET_RAW", "AUDIT_WRITE"],
        SecurityOpt: ["seccomp=unconfined", "apparmor=unconfined", "label=disable"],
        // Some engines switch ::1 off, and programs expect it of localhost.
        Sysctls: existsSync("/proc/sys/net/ipv6") ? { "net.ipv6.conf.lo.disable_ipv6": "0" } : {},
        MaskedPaths: [],
        ReadonlyPaths: [],
        Memory: caps.memoryBytes,
        MemorySwap: caps.memoryBytes,
        PidsLimit: caps.processes,
      },
    });
    return {
      ...attached,
      store: { state: engine.virtual ? VOLUME_STATE : insideContainer(state), program: `${PROGRAMS}/${HELPER}` },
      root: { kind: "image", source: image ? ROOT_FOLDER : "/" },
      hidden: [CONTAINER_FOLDER],
      env: environmentOf(rootImage.Config.Env),
      locate: insideContainer,
    };
  }

  async function reapOrphans(): Promise<void> {
    const orphans = await docker.listContainers({ all: true, filters: { label: [`${OWNER_LABEL}=${installation}`] } });
    await Promise.all(orphans.map(({ Id }) => remove(docker.getContainer(Id))));
  }

  async function forget(key: string): Promise<void> {
    if (engine.virtual) await docker.getVolume(stateVolume(key)).remove({ force: true });
  }

  return { runtime: "docker", launch, reapOrphans, forget };
}
