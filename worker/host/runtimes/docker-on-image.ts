import { mkdirSync } from "node:fs";
import type { MountSettings } from "dockerode";
import { compileInImage } from "./compile-in-image";
import { labelsOf, removeContainers, startSupervisor } from "./container";
import { bindEach, CONTAINER_FOLDER, insideContainer } from "./docker-mounts";
import { describeEngine, type Engine } from "./engine";
import { DEFAULT_IMAGE, ensureImage } from "./image";
import { environmentOf, inspectImage, mountImageRoot, ROOT_FOLDER } from "./image-root";
import { programsFolder, supervisorArguments } from "./programs";
import { installationId, type Launched, type LaunchRequest, type Runtime } from "./runtime";

const PROGRAMS = `${CONTAINER_FOLDER}/programs`;
const VOLUME_STATE = `${CONTAINER_FOLDER}/state`;

/**
 * Runs each supervisor in a container of Caper's own image, which has nothing of the machine but the folders that it is
 * given. That is for an engine in a virtual machine, and for cases that must never meet the machine's files.
 */
export async function dockerOnImage(
  engine: Engine,
  home: string,
  onProgress: (message: string) => void,
): Promise<Runtime> {
  await ensureImage({ onProgress });
  const programs = programsFolder(home);
  const programsMount: MountSettings = { Type: "bind", Source: programs, Target: PROGRAMS };
  const stateVolume = (key: string): string => `caper-${installationId(home)}-${key}`;
  const helper = await compileInImage(engine, home, onProgress);

  async function launch({ key, state, folders, image, limits }: LaunchRequest): Promise<Launched> {
    mkdirSync(state, { recursive: true });
    const rootImage = await inspectImage(engine, image ?? DEFAULT_IMAGE);
    const attached = await startSupervisor(engine, home, limits, {
      Image: DEFAULT_IMAGE,
      Cmd: ["node", ...supervisorArguments(PROGRAMS)],
      Mounts: [
        { ...programsMount, ReadOnly: true },
        ...(image ? [await mountImageRoot(engine, rootImage.Id, labelsOf(home), ROOT_FOLDER)] : []),
        ...(engine.virtual
          ? [{ Type: "volume", Source: stateVolume(key), Target: VOLUME_STATE } as const]
          : bindEach([state])),
        ...bindEach(folders),
      ],
    });
    return {
      ...attached,
      store: { state: engine.virtual ? VOLUME_STATE : insideContainer(state), program: `${PROGRAMS}/${helper}` },
      root: { kind: "image", source: image ? ROOT_FOLDER : "/" },
      seesMachine: false,
      hidden: [CONTAINER_FOLDER],
      env: environmentOf(rootImage),
      locate: insideContainer,
    };
  }

  async function forget(key: string): Promise<void> {
    if (engine.virtual) await engine.docker.getVolume(stateVolume(key)).remove({ force: true });
  }

  return {
    name: "docker",
    engine: describeEngine(engine),
    seesMachine: false,
    launch,
    reapOrphans: () => removeContainers(engine, home),
    forget,
  };
}
