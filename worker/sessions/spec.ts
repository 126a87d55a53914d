import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { isWithin } from "@/lib/domain/common/paths";
import { limitsOf, settingsFor, type WorkerConfig } from "@/worker/config";
import { registrySettings } from "@/worker/gate/registries";
import type { Launched, Runtime } from "@/worker/launchers/launcher";
import type { SandboxSpec, SeededFile } from "@/worker/supervisor/protocol";
import type { Workspace } from "@/worker/workspace";

/** In a container, the home folder starts with only these and the package managers' settings. */
const HOME_FILES = [".gitconfig", ".config/git/config", ".config/git/ignore", ".ssh/known_hosts"];
const LOCALE_VARIABLE = /^(LANG|LANGUAGE|LC_\w+|TZ|TERM)$/;
const MAX_SEEDED_BYTES = 4 * 1024 * 1024;
const GUEST_HOME = "/home/caper";

/** What of the machine a container's sandbox shows besides the workspace. The local runtime shows all of it. */
export function shownPaths(
  config: WorkerConfig,
  { path }: Workspace,
  runtime: Runtime,
  caperHome: string,
): { folders: string[]; files: string[] } {
  if (runtime === "local") return { folders: [], files: [] };
  const wanted = [
    ...HOME_FILES.map((name) => join(homedir(), name)),
    ...registrySettings().files,
    ...settingsFor(config, path).mounts,
  ];
  const paths = [...new Set(wanted)].filter(
    (shown) =>
      existsSync(shown) && ![caperHome, path, ...config.hide].some((folder) => isWithin(realpathSync(shown), folder)),
  );
  const { mounts } = settingsFor(config, path);
  return {
    folders: paths.filter((shown) => statSync(shown).isDirectory() && mounts.includes(shown)),
    files: paths.filter((shown) => statSync(shown).isFile() && statSync(shown).size <= MAX_SEEDED_BYTES),
  };
}

function seed(path: string): SeededFile {
  return { path, base64: readFileSync(path).toString("base64"), mode: statSync(path).mode & 0o777 };
}

function ownName(): string {
  try {
    return userInfo().username;
  } catch {
    return "caper";
  }
}

/** A worker that is root runs commands as the workspace's owner, who cannot use root's home. */
function userFor({ path }: Workspace, { root }: Launched): { name: string; home: string } {
  const { uid } = statSync(path);
  const home = existsSync(homedir()) ? realpathSync(homedir()) : homedir();
  if (process.getuid?.() !== 0 || uid === 0) return { name: ownName(), home: home === "/" ? GUEST_HOME : home };
  const accounts = readFileSync("/etc/passwd", "utf8")
    .split("\n")
    .map((line) => line.split(":"));
  const [name = "caper", , , , , ownHome = GUEST_HOME] = accounts.find((fields) => fields[2] === `${uid}`) ?? [];
  const ownsHome = existsSync(home) && statSync(home).uid === uid;
  return { name, home: ownsHome ? home : root.kind === "host" && !existsSync(ownHome) ? GUEST_HOME : ownHome };
}

export function baseEnvironment(launched: Launched, user: { name: string; home: string }): Record<string, string> {
  return {
    LANG: "C.UTF-8",
    TERM: "dumb",
    // An update check is a connection that no one asked for, and after a secret is read it would hold the command.
    npm_config_update_notifier: "false",
    PIP_DISABLE_PIP_VERSION_CHECK: "1",
    ...launched.env,
    HOME: user.home,
    USER: user.name,
    LOGNAME: user.name,
    SHELL: "/bin/bash",
  };
}

function configuredEnvironment(config: WorkerConfig, workspace: Workspace, { root }: Launched): Record<string, string> {
  // An image seldom has the machine's locale.
  const locale = Object.keys(process.env).filter((name) =>
    root.kind === "host" ? LOCALE_VARIABLE.test(name) : /^(TZ|TERM)$/.test(name),
  );
  const settings = {
    ...Object.fromEntries(locale.map((name) => [name, true as const])),
    ...settingsFor(config, workspace.path).env,
  };
  const values = Object.entries(settings).map(([name, value]) => [name, value === true ? process.env[name] : value]);
  return { ...registrySettings().env, ...Object.fromEntries(values.filter(([, value]) => value !== undefined)) };
}

export function sandboxSpec(
  config: WorkerConfig,
  workspace: Workspace,
  launched: Launched,
  shown: ReturnType<typeof shownPaths>,
  caperHome: string,
): SandboxSpec {
  const user = userFor(workspace, launched);
  const folder = (target: string): { target: string; source: string } => ({ target, source: launched.locate(target) });
  return {
    root: launched.root,
    workspace: workspace.path,
    real: workspace.folders.map(folder),
    shown: shown.folders.map(folder),
    hidden: [...launched.hidden, caperHome, ...config.hide.filter(existsSync).map((path) => realpathSync(path))],
    files: shown.files.map(seed),
    user: { ...user, umask: process.umask() },
    env: { ...baseEnvironment(launched, user), ...configuredEnvironment(config, workspace, launched) },
    limits: limitsOf(config),
  };
}
