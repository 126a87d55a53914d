import type { MountSettings } from "dockerode";

/** Everything of Caper's and of the host's is below this, which the sandbox hides. */
export const CONTAINER_FOLDER = "/caper";

export function insideContainer(hostPath: string): string {
  return `${CONTAINER_FOLDER}/host${hostPath}`;
}

function bind(source: string): MountSettings {
  const options = { Propagation: "", NonRecursive: true } as unknown as MountSettings["BindOptions"];
  return { Type: "bind", Source: source, Target: insideContainer(source), BindOptions: options };
}

export function bindEach(folders: string[]): MountSettings[] {
  return [...new Set(folders)].map(bind);
}
