import type { ImageInspectInfo, MountSettings } from "dockerode";
import { type Engine, finishProgress, isNotFound } from "./engine";
import { DEFAULT_IMAGE, hasImage } from "./image";
import { SUPERVISOR_PATH } from "./runtime";

export const ROOT_FOLDER = "/caper/root";

export async function inspectImage(engine: Engine, name: string): Promise<ImageInspectInfo> {
  if (!(await hasImage(engine, name))) {
    const pull = async (): Promise<void> => finishProgress(engine, await engine.docker.pull(name));
    await (name === DEFAULT_IMAGE ? Promise.reject(new Error("run: caper image build")) : pull()).catch(
      (error: Error) => {
        throw new Error(`The engine does not have the image ${name}: ${error.message.trim()}`);
      },
    );
  }
  return engine.docker.getImage(name).inspect();
}

/** What the image's programs expect, such as its PATH. */
export function environmentOf({ Config }: ImageInspectInfo): Record<string, string> {
  const entries = (Config.Env ?? []).map((text) => [
    text.slice(0, text.indexOf("=")),
    text.slice(text.indexOf("=") + 1),
  ]);
  return { PATH: SUPERVISOR_PATH, ...Object.fromEntries(entries) };
}

async function hasVolume({ docker }: Engine, name: string): Promise<boolean> {
  return docker
    .getVolume(name)
    .inspect()
    .then(
      () => true,
      (error: unknown) => (isNotFound(error) ? false : Promise.reject(error)),
    );
}

async function unpack(
  engine: Engine,
  imageId: string,
  mount: MountSettings,
  Labels: Record<string, string>,
): Promise<void> {
  const { docker } = engine;
  // Volumes cannot be renamed or relabelled, so an empty second one says that the first is complete.
  const marker = `${mount.Source}-complete`;
  if ((await hasVolume(engine, marker)) && (await hasVolume(engine, mount.Source))) return;
  const source = await docker.createContainer({ Image: imageId, Cmd: ["unused"], Labels });
  const target = await docker.createContainer({
    Image: imageId,
    Cmd: ["unused"],
    Labels,
    HostConfig: { Mounts: [{ ...mount, Target: ROOT_FOLDER }] },
  });
  try {
    await target.putArchive(await source.export(), { path: ROOT_FOLDER });
    await docker.createVolume({ Name: marker });
  } finally {
    await Promise.all([source.remove({ v: true }), target.remove({ v: true })]);
  }
}

const unpacking = new Map<string, Promise<void>>();

/** A volume with another image's files. The supervisor does not run from it, so it needs only bash. */
export async function mountImageRoot(
  engine: Engine,
  imageId: string,
  labels: Record<string, string>,
  target: string,
): Promise<MountSettings> {
  const name = `caper-root-${imageId.replace("sha256:", "").slice(0, 16)}`;
  const mount: MountSettings = { Type: "volume", Source: name, Target: target };
  const pending = unpacking.get(name) ?? unpack(engine, imageId, mount, labels).finally(() => unpacking.delete(name));
  unpacking.set(name, pending);
  await pending;
  return { ...mount, ReadOnly: true };
}
