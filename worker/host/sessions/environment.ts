import { settingsFor, type WorkerConfig } from "@/worker/host/config";
import { registrySettings } from "@/worker/host/gate/registries";
import type { Launched } from "@/worker/host/runtimes/runtime";
import type { CommandUser } from "./command-user";

type Environment = Record<string, string>;

const LOCALE = /^(LANG|LANGUAGE|LC_\w+|TZ|TERM)$/;
/** Where toolchains keep themselves. Nothing here is a credential. */
const TOOLCHAIN =
  /^(PATH|(CARGO|RUSTUP|JAVA|MAVEN|GRADLE_USER|VOLTA|PNPM|ANDROID|GEM)_HOME|(PYENV|RBENV|DOTNET)_ROOT|(NVM|ASDF|SDKMAN)_DIR|GO(PATH|ROOT|FLAGS|TOOLCHAIN)|VIRTUAL_ENV|CONDA_PREFIX|XDG_(CONFIG|CACHE|DATA|STATE)_HOME)$/;
/** These name files of the machine, or its locales, which an image does not have. */
const OF_THE_MACHINE = /^(LANG|LANGUAGE|LC_\w+|LD_\w+|TMPDIR|BASH_ENV|PYTHONHOME|SHELL|XDG_\w+)$/;
const IDENTITY = /^(HOME|USER|LOGNAME)$/;
/** The gate is the only proxy that a command can reach, and `/run` is empty. */
const OUT_OF_REACH = /^((npm_config_)?((https?|all|ftp|no)_)?(no)?proxy|XDG_RUNTIME_DIR)$/i;

// An update check is a connection that no one asked for, and after a secret is read it would hold the command.
const NO_UPDATE_CHECKS = { npm_config_update_notifier: "false", PIP_DISABLE_PIP_VERSION_CHECK: "1" };

function pick(env: Record<string, string | undefined>, isWanted: (name: string) => boolean): Environment {
  return Object.fromEntries(
    Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined && isWanted(entry[0])),
  );
}

/** What a command has when nothing else is said. */
export function baseEnvironment(launched: Launched, { name, home }: Pick<CommandUser, "name" | "home">): Environment {
  const identity = { HOME: home, USER: name, LOGNAME: name, SHELL: "/bin/bash" };
  return { LANG: "C.UTF-8", TERM: "dumb", ...NO_UPDATE_CHECKS, ...launched.env, ...identity };
}

function configured(config: WorkerConfig, workspace: string): Environment {
  const settings = Object.entries(settingsFor(config, workspace).env);
  return pick(
    Object.fromEntries(settings.map(([name, value]) => [name, value === true ? process.env[name] : value])),
    () => true,
  );
}

/** For a command whose caller sent no variables: the worker's own toolchains, locale and registries. */
export function workerEnvironment(
  config: WorkerConfig,
  workspace: string,
  launched: Launched,
  user: CommandUser,
): Environment {
  const isMachine = launched.root.kind === "host";
  const own = pick(process.env, (name) =>
    isMachine ? LOCALE.test(name) || TOOLCHAIN.test(name) : /^(TZ|TERM)$/.test(name),
  );
  return { ...baseEnvironment(launched, user), ...own, ...registrySettings().env, ...configured(config, workspace) };
}

/** The caller's own variables, as far as they can mean the same in the sandbox. */
export function callerEnvironment(
  given: Environment,
  config: WorkerConfig,
  workspace: string,
  launched: Launched,
  user: CommandUser,
): Environment {
  const isMachine = launched.root.kind === "host";
  const { LANG: _, TERM: __, ...base } = baseEnvironment(launched, user);
  const passed = pick(given, (name) => {
    if (OUT_OF_REACH.test(name)) return false;
    if (IDENTITY.test(name)) return isMachine && user.isWorkersOwn;
    return isMachine || !(name in launched.env || TOOLCHAIN.test(name) || OF_THE_MACHINE.test(name));
  });
  const locale: Environment = isMachine ? {} : { LANG: launched.env.LANG ?? "C.UTF-8" };
  return { ...base, ...locale, ...registrySettings().env, ...passed, ...configured(config, workspace) };
}
