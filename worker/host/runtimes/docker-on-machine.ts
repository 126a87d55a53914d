import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import type { MountSettings } from "dockerode";
import { C_COMPILER } from "@/lib/machine/system-packages";
import { compileInImage } from "./compile-in-image";
import { labelsOf, removeContainers, startSupervisor } from "./container";
import { insideContainer } from "./docker-mounts";
import { describeEngine, type Engine, importImage } from "./engine";
import { hasImage } from "./image";
import { environmentOf, inspectImage, mountImageRoot } from "./image-root";
import { helperOnMachine, needsCompiler, programsFolder, supervisorArguments } from "./programs";
import { type Launched, type LaunchRequest, type Runtime, SUPERVISOR_PATH } from "./runtime";

const EMPTY_IMAGE = "caper-empty:1";
/** A tar archive ends with two blocks of zeros, and may have nothing else. */
const EMPTY_ARCHIVE = Buffer.alloc(1024);
/** Where the helper finds the C library before it has entered the machine's root, if it could not be linked statically. */
const LIBRARIES = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/nix/store"];

/** A container needs an image, even when all its files come from elsewhere. */
async function ensureEmptyImage(engine: Engine): Promise<void> {
  if (await hasImage(engine, EMPTY_IMAGE)) return;
  await importImage(engine, Readable.from([EMPTY_ARCHIVE]), EMPTY_IMAGE);
}

/** Runs each supervisor in a container whose root is the machine's own. The engine gives it its limits and its rights. */
export async function dockerOnMachine(
  engine: Engine,
  home: string,
  onProgress: (message: string) => void,
): Promise<Runtime> {
  const programs = programsFolder(home);
  const program =
    !needsCompiler() || C_COMPILER.isPresent()
      ? await helperOnMachine(programs, onProgress)
      : join(programs, await compileInImage(engine, home, onProgress));
  const machine = insideContainer("");
  const mounts: MountSettings[] = [
    { Type: "bind", Source: "/", Target: machine },
    ...LIBRARIES.filter(existsSync).map(
      (path) => ({ Type: "bind", Source: path, Target: path, ReadOnly: true }) as const,
    ),
  ];

  async function launch({ state, image, limits }: LaunchRequest): Promise<Launched> {
    const imageRoot = join(state, "image");
    mkdirSync(image ? imageRoot : state, { recursive: true });
    await ensureEmptyImage(engine);
    const chosen = image === undefined ? undefined : await inspectImage(engine, image);
    const attached = await startSupervisor(engine, home, limits, {
      Image: EMPTY_IMAGE,
      Cmd: [insideContainer(program), "enter-machine", machine, process.execPath, ...supervisorArguments(programs)],
      Mounts: chosen
        ? [...mounts, await mountImageRoot(engine, chosen.Id, labelsOf(home), insideContainer(imageRoot))]
        : mounts,
    });
    return {
      ...attached,
      store: { state, program },
      root: chosen ? { kind: "image", source: imageRoot } : { kind: "host" },
      seesMachine: true,
      hidden: [],
      env: chosen ? environmentOf(chosen) : { PATH: SUPERVISOR_PATH },
      locate: (folder) => folder,
    };
  }

  const reapOrphans = (): Promise<void> => removeContainers(engine, home);
  return {
    name: "docker",
    engine: describeEngine(engine),
    seesMachine: true,
    launch,
    reapOrphans,
    forget: async () => {},
  };
}
