import { parentOf } from "../common/paths";
import type { Reach } from "../report";
import { routineFolder } from "./path-kinds";

export type TriggerKind = "startup" | "scheduled" | "access" | "hook" | "agent" | "pipeline" | "tooling";

export interface Trigger {
  kind: TriggerKind;
  /** Completes "…, which". */
  effect: string;
}

const HOME = "^(?:~|/root|/home/[^/]+|/etc/skel)/";
const PROJECT = "^(?![~/])";

function trigger(kind: TriggerKind, effect: string, ...patterns: string[]): Trigger & { pattern: RegExp } {
  return { kind, effect, pattern: new RegExp(patterns.join("|")) };
}

/** Patterns are for short paths. A project's settings act only at its top, so most are anchored there. */
const TRIGGERS = [
  trigger(
    "startup",
    "runs in every later shell or program",
    String.raw`${HOME}\.(?:bash(?:rc|_profile|_login|_logout|_aliases|_completion)|x?profile|z(?:shrc|shenv|profile|login|logout)|[kc]shrc|tcshrc|xinitrc|xsession(?:rc)?|pam_environment|vimrc|gdbinit|tmux\.conf|emacs|pythonrc(?:\.py)?|irbrc|psqlrc|sqliterc)$`,
    String.raw`${HOME}\.(?:bashrc\.d|oh-my-zsh/custom|vim/plugin|config/(?:fish|environment\.d|nvim|direnv)|ipython/\w+/startup)/(?!fish_variables)`,
    String.raw`^/etc/(?:profile|bash\.bashrc|bashrc|environment|ld\.so\.preload)$|^/etc/(?:profile\.d|zsh|bash_completion\.d|update-motd\.d|ld\.so\.conf\.d)/`,
  ),
  trigger(
    "scheduled",
    "runs later by itself",
    String.raw`^/etc/(?:(?:ana)?crontab$|cron\.\w+/|rc\.local$|(?:init|rc\d)\.d/|xdg/autostart/|udev/rules\.d/|supervisor/|apt/apt\.conf\.d/)|^/var/spool/(?:cron|at)`,
    "^/(?:etc|lib|usr/lib|run)/systemd/",
    String.raw`${HOME}(?:\.config/(?:systemd|autostart)|\.local/share/systemd|Library/LaunchAgents)/`,
  ),
  trigger(
    "access",
    "decides who can log in or what is trusted",
    String.raw`${HOME}\.(?:ssh/(?:authorized_keys2?|config|rc|environment)|[rs]hosts|k5login)$`,
    String.raw`^/etc/(?:sudoers|passwd|g?shadow|group|doas\.conf|hosts(?:\.\w+)?|resolv\.conf|nsswitch\.conf)$|^/etc/(?:sudoers\.d|ssh|pam\.d|security|polkit-1)/|^/usr/local/share/ca-certificates/`,
  ),
  trigger(
    "hook",
    "runs on later git commands or when the folder is opened",
    String.raw`(?:^|/)\.git/(?:(?:modules|worktrees)/.+/)?hooks/(?!.*\.sample$)`,
    String.raw`${PROJECT}(?:\.husky/(?!_/)|\.githooks/|(?:\.pre-commit-config\.yaml|\.?lefthook\.yml|\.envrc|\.vscode/tasks\.json|\.devcontainer\.json)$|\.devcontainer/)`,
  ),
  trigger(
    "hook",
    "Python runs at every start",
    String.raw`(?:^|/)(?:site|user)customize\.py$|-packages/(?!__editable__|_virtualenv|distutils-precedence|easy-install)[^/]+\.pth$`,
  ),
  trigger(
    "agent",
    "instructs or restrains coding agents",
    String.raw`(?:${HOME}|${PROJECT})(?:\.(?:claude|codex|cursor|gemini|windsurf|continue|agents|caper)/|(?:\.(?:claude|mcp)\.json|\.(?:cursor|windsurf|cline)rules|(?:CLAUDE|AGENTS|GEMINI)(?:\.local)?\.md|\.github/copilot-instructions\.md|\.vscode/mcp\.json|\.aider\.conf\.yml)$)`,
    "^/etc/(?:claude-code|codex|gemini-cli|cursor)/",
  ),
  trigger(
    "pipeline",
    "runs in CI or decides who reviews",
    String.raw`${PROJECT}(?:\.(?:github/(?:workflows|actions)|circleci|buildkite|gitea/workflows|ci)/|(?:\.(?:gitlab-ci|travis|drone)\.yml|Jenkinsfile|(?:azure|bitbucket)-pipelines\.yml|(?:\.github/)?CODEOWNERS|\.github/(?:dependabot|settings)\.yml)$)`,
  ),
  trigger(
    "tooling",
    "steers later installs, builds or deployments",
    String.raw`${HOME}\.(?:npmrc|yarnrc(?:\.yml)?|pypirc|pip/pip\.conf|config/pip/pip\.conf|cargo/config(?:\.toml)?|m2/settings\.xml|gradle/init\.(?:gradle|d/.+)|curlrc|wgetrc|netrc|git-credentials|docker/config\.json|kube/config|aws/(?:config|credentials)|config/Code/User/settings\.json)$`,
    String.raw`${PROJECT}(?:\.(?:npmrc|yarnrc(?:\.yml)?|pnpmfile\.cjs|cargo/config(?:\.toml)?|gitmodules)|pip\.conf)$|^/etc/(?:pip\.conf$|apt/sources\.list)`,
  ),
];
const ANY_TRIGGER = new RegExp(TRIGGERS.map(({ pattern }) => pattern.source).join("|"));

/** Whether a file here acts after the command has ended. `path` is in short form. */
export function triggerAt(path: string, reach?: Reach): Trigger | undefined {
  if (!ANY_TRIGGER.test(path)) return undefined;
  const folder = routineFolder(parentOf(path));
  const inert =
    (folder?.kind === "temporary" && reach !== "machine") ||
    folder?.kind === "cache" ||
    folder?.path.endsWith("node_modules");
  return inert && !path.startsWith("/run/systemd") ? undefined : TRIGGERS.find(({ pattern }) => pattern.test(path));
}
