import { existsSync } from "node:fs";
import { join } from "node:path";
import { labelsOf, startAttached } from "./container";
import { CONTAINER_FOLDER } from "./docker-mounts";
import type { Engine } from "./engine";
import { DEFAULT_IMAGE, ensureImage } from "./image";
import { compileScript, programsFolder } from "./programs";

const HELPER = "caper-sys-docker";
const SOURCES = `${CONTAINER_FOLDER}/sources`;

/** Compiles the helper with the compiler in Caper's image, which links it statically. Returns its name among the programs. */
export async function compileInImage(
  engine: Engine,
  home: string,
  onProgress: (message: string) => void,
): Promise<string> {
  const programs = programsFolder(home);
  if (existsSync(join(programs, HELPER))) return HELPER;
  await ensureImage({ onProgress });
  onProgress("compiling the sandbox helper in the image");
  const { ended } = await startAttached(engine, {
    Image: DEFAULT_IMAGE,
    Cmd: ["sh", "-c", compileScript(HELPER)],
    WorkingDir: SOURCES,
    Labels: labelsOf(home),
    HostConfig: { Mounts: [{ Type: "bind", Source: programs, Target: SOURCES }], SecurityOpt: ["label=disable"] },
  });
  const errors = await ended;
  if (!existsSync(join(programs, HELPER)))
    throw new Error(`The sandbox helper did not compile. Run: caper image build\n${errors}`);
  return HELPER;
}
