import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { isWithin } from "@/lib/domain/common/paths";
import type { SandboxSpec, SeededFile } from "@/worker/channel/messages";
import { limitsOf, settingsFor, type WorkerConfig } from "@/worker/host/config";
import { registrySettings } from "@/worker/host/gate/registries";
import { hiddenPaths, protectedPaths } from "@/worker/host/private-paths";
import type { Launched } from "@/worker/host/runtimes/runtime";
import type { Workspace } from "@/worker/host/workspace";
import { commandUser, workersHome } from "./command-user";
import { workerEnvironment } from "./environment";

/** In an image, the home folder starts with only these and the package managers' settings. */
const HOME_FILES = [".gitconfig", ".config/git/config", ".config/git/ignore", ".ssh/known_hosts"];
const MAX_SEEDED_BYTES = 4 * 1024 * 1024;

export interface Shown {
  folders: string[];
  files: string[];
}

/** What of the machine a sandbox on an image shows besides the workspace. */
export function shownInImage(config: WorkerConfig, { path }: Workspace, caperHome: string): Shown {
  const { mounts } = settingsFor(config, path);
  const wanted = [...HOME_FILES.map((name) => join(homedir(), name)), ...registrySettings().files, ...mounts];
  const hidden = config.hide.map((place) => (existsSync(place) ? realpathSync(place) : place));
  const excluded = [realpathSync(caperHome), path, ...hidden];
  const paths = [...new Set(wanted)].filter(
    (shown) => existsSync(shown) && !excluded.some((folder) => isWithin(realpathSync(shown), folder)),
  );
  return {
    folders: paths.filter((shown) => statSync(shown).isDirectory() && mounts.includes(shown)),
    files: paths.filter((shown) => statSync(shown).isFile() && statSync(shown).size <= MAX_SEEDED_BYTES),
  };
}

function seed(path: string): SeededFile {
  return { path, base64: readFileSync(path).toString("base64"), mode: statSync(path).mode & 0o777 };
}

export function sandboxSpec(
  config: WorkerConfig,
  workspace: Workspace,
  launched: Launched,
  shown: Shown,
  caperHome: string,
): SandboxSpec {
  const { root, seesMachine } = launched;
  const user = commandUser(workspace.path, root);
  const folder = (target: string): { target: string; source: string } => ({ target, source: launched.locate(target) });
  const privatePaths = [...new Set([user.home, workersHome()])].flatMap((home) => hiddenPaths(config, home));
  // A supervisor that sees the machine looks for these anew before each command.
  const hidden = seesMachine ? privatePaths : privatePaths.filter(existsSync).map((path) => realpathSync(path));
  return {
    root,
    seesMachine,
    workspace: workspace.path,
    real: workspace.folders.map(folder),
    shown: shown.folders.map((target) => ({
      target,
      source: launched.locate(seesMachine ? realpathSync(target) : target),
    })),
    hidden: [...new Set([...launched.hidden, realpathSync(caperHome), ...hidden])],
    protectedPaths: protectedPaths(caperHome),
    files: shown.files.map(seed),
    user: { name: user.name, home: user.home, groups: user.groups, umask: process.umask() },
    env: workerEnvironment(config, workspace.path, launched, user),
    limits: limitsOf(config),
  };
}
