import { baseName } from "../common/paths";
import { nameInGitFolder } from "./git-files";
import { words } from "./names";
import { usualFolderOf } from "./usual-folders";

/** `guard` is what sends an agent's commands to Caper. */
export type TriggerKind = "startup" | "scheduled" | "access" | "hook" | "guard" | "agent" | "pipeline" | "tooling";

export interface Trigger {
  kind: TriggerKind;
  /** Completes "…, which". */
  effect: string;
}

const GUARDS = `.caper/ .claude/settings.json .claude/settings.local.json .codex/hooks.json .codex/config.toml .cursor/hooks.json
  .gemini/settings.json .gemini/policies/ .codex/rules/ .cursor/cli.json .cursor/cli-config.json .github/hooks/ .copilot/hooks/
  .gemini/trustedFolders.json .github/copilot/ .copilot/config.json .copilot/settings.json .opencode/plugins/ .opencode/plugin/ .opencode/opencode.json .config/opencode/`;
const AGENT_FILES = `.claude/ .codex/ .cursor/ .gemini/ .windsurf/ .continue/ .agents/ .claude.json .mcp.json .cursorrules
  .windsurfrules .clinerules CLAUDE.md CLAUDE.local.md AGENTS.md AGENTS.local.md GEMINI.md GEMINI.local.md
  .github/copilot-instructions.md .vscode/mcp.json .aider.conf.yml`;
const HOOK: Trigger = { kind: "hook", effect: "runs on later git commands or when the folder is opened" };
const PYTHON_HOOK: Trigger = { kind: "hook", effect: "Python runs at every start" };

/** Paths in a home folder, at the top of the project, and on the system. One that ends in `/` is all in that folder. */
const TRIGGERS: (Trigger & { home?: string; project?: string; system?: string })[] = [
  {
    kind: "startup",
    effect: "runs in every later shell or program",
    home: `.bashrc .bash_profile .bash_login .bash_logout .bash_aliases .bash_completion .profile .xprofile .zshrc .zshenv .zprofile
      .zlogin .zlogout .kshrc .cshrc .tcshrc .xinitrc .xsession .xsessionrc .pam_environment .vimrc .gdbinit .tmux.conf .emacs
      .pythonrc .pythonrc.py .irbrc .psqlrc .sqliterc .bashrc.d/ .oh-my-zsh/custom/ .vim/plugin/ .config/fish/config.fish
      .config/fish/conf.d/ .config/fish/functions/ .config/fish/completions/ .config/environment.d/ .config/nvim/ .config/direnv/
      .ipython/profile_default/startup/`,
    system: `/etc/profile /etc/bash.bashrc /etc/bashrc /etc/environment /etc/ld.so.preload /etc/profile.d/ /etc/zsh/
      /etc/bash_completion.d/ /etc/update-motd.d/ /etc/ld.so.conf.d/`,
  },
  {
    kind: "scheduled",
    effect: "runs later by itself",
    home: ".config/systemd/ .config/autostart/ .local/share/systemd/ Library/LaunchAgents/",
    system: `/etc/crontab /etc/anacrontab /etc/cron.d/ /etc/cron.hourly/ /etc/cron.daily/ /etc/cron.weekly/ /etc/cron.monthly/
      /etc/cron.yearly/ /etc/rc.local /etc/init.d/ /etc/rc0.d/ /etc/rc1.d/ /etc/rc2.d/ /etc/rc3.d/ /etc/rc4.d/ /etc/rc5.d/ /etc/rc6.d/
      /etc/xdg/autostart/ /etc/udev/rules.d/ /etc/supervisor/ /etc/apt/apt.conf.d/ /var/spool/cron/ /var/spool/at/ /etc/systemd/
      /lib/systemd/ /usr/lib/systemd/ /run/systemd/`,
  },
  {
    kind: "access",
    effect: "decides who can log in or what is trusted",
    home: ".ssh/authorized_keys .ssh/authorized_keys2 .ssh/config .ssh/rc .ssh/environment .rhosts .shosts .k5login",
    system: `/etc/sudoers /etc/passwd /etc/shadow /etc/gshadow /etc/group /etc/doas.conf /etc/hosts /etc/hosts.allow /etc/hosts.deny
      /etc/hosts.equiv /etc/resolv.conf /etc/nsswitch.conf /etc/sudoers.d/ /etc/ssh/ /etc/pam.d/ /etc/security/ /etc/polkit-1/
      /usr/local/share/ca-certificates/`,
  },
  {
    ...HOOK,
    project: `.husky/ .githooks/ .pre-commit-config.yaml lefthook.yml .lefthook.yml .envrc .vscode/tasks.json .devcontainer.json
      .devcontainer/`,
  },
  {
    kind: "guard",
    effect: "holds the hooks that send an agent's commands to Caper",
    home: GUARDS,
    project: `${GUARDS} opencode.json opencode.jsonc`,
    system: "/etc/claude-code/ /etc/codex/ /etc/gemini-cli/ /etc/cursor/ /etc/github-copilot/",
  },
  { kind: "agent", effect: "instructs or restrains coding agents", home: AGENT_FILES, project: AGENT_FILES },
  {
    kind: "pipeline",
    effect: "runs in CI or decides who reviews",
    project: `.github/workflows/ .github/actions/ .circleci/ .buildkite/ .gitea/workflows/ .ci/ .gitlab-ci.yml .travis.yml .drone.yml
      Jenkinsfile azure-pipelines.yml bitbucket-pipelines.yml CODEOWNERS .github/CODEOWNERS .github/dependabot.yml .github/settings.yml`,
  },
  {
    kind: "tooling",
    effect: "steers later installs, builds or deployments",
    home: `.npmrc .yarnrc .yarnrc.yml .pypirc .pip/pip.conf .config/pip/pip.conf .cargo/config .cargo/config.toml .m2/settings.xml
      .gradle/init.gradle .gradle/init.d/ .curlrc .wgetrc .netrc .git-credentials .docker/config.json .kube/config .aws/config
      .aws/credentials .config/Code/User/settings.json`,
    project: ".npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs .cargo/config .cargo/config.toml .gitmodules pip.conf",
    system: "/etc/pip.conf /etc/apt/sources.list /etc/apt/sources.list.d/",
  },
];

const BY_PATH = new Map(
  TRIGGERS.flatMap(({ home = "", project = "", system = "", ...trigger }) =>
    [...words(home).map((path) => `~/${path}`), ...words(project), ...words(system)].map(
      (path) => [path, trigger] as const,
    ),
  ),
);
const ANY_HOME = /^(?:\/root|\/home\/[^/]+|\/etc\/skel)\//;
const DEEPEST_FOLDER = 5;

function listedAt(path: string): Trigger | undefined {
  let found = BY_PATH.get(path);
  for (let end = path.indexOf("/"), depth = 0; !found && end >= 0 && depth < DEEPEST_FOLDER; depth++) {
    found = BY_PATH.get(path.slice(0, end + 1));
    end = path.indexOf("/", end + 1);
  }
  return found;
}

function anywhereAt(path: string): Trigger | undefined {
  if (
    /(?:^|\/)hooks\/(?!.*\.sample$)/.test(
      nameInGitFolder(`/${path}`, undefined)?.replace(/^(?:refs|logs)\/.*/, "") ?? "",
    )
  )
    return HOOK;
  const isLoaded =
    /^(?:site|user)customize\.py$/.test(baseName(path)) ||
    /-packages\/(?!__editable__|_virtualenv|distutils-precedence|easy-install)[^/]+\.pth$/.test(path);
  return isLoaded ? PYTHON_HOOK : undefined;
}

/** Whether a file here acts after the command has ended. `path` is in short form. */
export function triggerAt(path: string): Trigger | undefined {
  const listed = listedAt(path.startsWith("/") ? path.replace(ANY_HOME, "~/") : path);
  if (listed) return listed;
  const found =
    path.includes("hooks/") || path.endsWith("customize.py") || path.endsWith(".pth") ? anywhereAt(path) : undefined;
  // No one runs git or Python in a package's own copy.
  return found && usualFolderOf(path)?.path.endsWith("node_modules") ? undefined : found;
}

const GUARD_NAMES = words(GUARDS);
const GUARD_FOLDERS = GUARD_NAMES.flatMap((path) =>
  [...path.matchAll(/\//g)].map(({ index }) => `/${path.slice(0, index)}`),
);

/** Whether this is a folder in which an agent that starts beside it looks for its hooks. */
export function holdsGuard(path: string): boolean {
  return GUARD_FOLDERS.some((folder) => `/${path}`.endsWith(folder));
}

/** Whether an agent that starts in some folder above this file would take its hooks from it. */
export function isNestedGuard(path: string): boolean {
  return GUARD_NAMES.some((name) => (name.endsWith("/") ? path.includes(`/${name}`) : path.endsWith(`/${name}`)));
}
