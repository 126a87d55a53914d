import { readText } from "@/worker/sandbox/report/content";
import type { SnapshotView } from "@/worker/sandbox/report/observation";

interface Setting {
  command: string;
  /** The command's folder, then its workspace. */
  folders: string[];
  home: string;
  env: Record<string, string>;
  view: SnapshotView;
}

/**
 * pnpm keeps its store in the project if it cannot link from the home folder, as it cannot between two overlays. It then
 * refuses what was installed outside Caper. So where pnpm is in use, it is told the store that it has on the machine.
 * Not everywhere, because npm warns of the variable.
 */
export function pnpmStoreVariables({ command, folders, home, env, view }: Setting): Record<string, string> {
  const isUsed = /\bpnp[mx]\b/.test(command) || folders.some((folder) => view.before(`${folder}/pnpm-lock.yaml`));
  if (!isUsed || Object.keys(env).some((name) => /^p?npm_config_store_dir$/i.test(name))) return {};
  const read = (paths: string[]): string => paths.map((path) => readText(view.before(path))).join("\n");
  const inFolders = (name: string): string[] => folders.map((folder) => `${folder}/${name}`);
  const own = [`${home}/.npmrc`, `${env.XDG_CONFIG_HOME ?? `${home}/.config`}/pnpm/rc`];
  if (/^\s*store-?dir\b/im.test(read([...own, ...inFolders(".npmrc"), ...inFolders("pnpm-workspace.yaml")]))) return {};

  const used = /^\s*"?storeDir"?: ["']?(\/.*)\/v\d+\b/m.exec(read(inFolders("node_modules/.modules.yaml")))?.[1];
  const store = used ?? `${env.PNPM_HOME ?? `${env.XDG_DATA_HOME ?? `${home}/.local/share`}/pnpm`}/store`;
  return { npm_config_store_dir: store, pnpm_config_store_dir: store };
}
