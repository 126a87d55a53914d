import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parse } from "smol-toml";
import { readIfPresent } from "@/lib/machine/files";
import {
  type Agent,
  type Call,
  durationOf,
  EVERY_TOOL,
  HOOK_TIMEOUT_SECONDS,
  onMacOs,
  permissionAnswer,
  textOf,
} from "../agent";
import { flagValues, type Launch } from "../launch";
import { hooksOfPlugin } from "../plugins";
import { finishingRivals } from "../rivals";
import { filesIn, isFolder, readSettings, type SettingsFile, valueAt } from "../settings-files";
import { type Action, prefixedMcpTool, Refusal, required, shellAction } from "../tools/action";
import { applyPatch } from "../tools/patch";
import { readRules } from "./rules";
import { refusesEdits } from "./sandbox-mode";

const PATCH_IN_SHELL = /^(?:cd ([\w./@+-]+) && )?apply_?patch <<(['"]?)(\w+)\2\n(.*)\n\3\s*$/s;

/** Only on Linux does a call reach Caper from inside Codex's sandbox without the network. */
const OPEN_NETWORK = " Also set `network_access = true` under `[sandbox_workspace_write]` in its config.toml.";

function userFolder(): string {
  return process.env.CODEX_HOME || join(homedir(), ".codex");
}

function withParents(folder: string): string[] {
  return folder === dirname(folder) ? [folder] : [folder, ...withParents(dirname(folder))];
}

/** The hook's folder is the command's, which may be in a submodule or outside the project. */
function settingsFolders(...starts: (string | undefined)[]): string[] {
  const projects = starts.flatMap((start) => (start ? withParents(start) : []));
  return [...new Set(["/etc/codex", userFolder(), ...projects.map((folder) => join(folder, ".codex"))])].filter(
    isFolder,
  );
}

function hookFiles(project: string, launch?: Launch): SettingsFile[] {
  const below = (folder: string): string[] => filesIn(folder, "");
  const plugins = below(join(userFolder(), "plugins/cache")).flatMap(below).flatMap(below).filter(isFolder);
  const json = settingsFolders(project).map((folder) => join(folder, "hooks.json"));
  const toml = settingsFolders(project).map((folder) => join(folder, "config.toml"));
  const overrides = ["-c", "--config"].flatMap((flag) => flagValues(launch, flag));
  return [
    ...json.filter(existsSync).map((path) => ({ path, settings: readSettings(path) })),
    ...toml.map((path) => ({ path, settings: parse(readIfPresent(path) ?? "") })),
    ...overrides
      .filter((text) => /^hooks(\.\w+)?\s*=/.test(text))
      .map((text) => ({ path: "--config", settings: parse(text) })),
    ...plugins.flatMap(hooksOfPlugin),
  ];
}

/** Codex applies such a patch itself. The line stays as it is, so it must do nothing more if a shell does get it. */
function patchInShell({ cwd }: Call, command: string): Action | undefined {
  const [, folder = ".", quote, delimiter = "", patch] = PATCH_IN_SHELL.exec(command.trimStart()) ?? [];
  if (patch === undefined) {
    if (!/(^|[;&|\n])\s*apply_?patch\s*<</.test(command)) return undefined;
  } else if ((quote || !/[$`\\]/.test(patch)) && !patch.split("\n").includes(delimiter)) {
    return applyPatch(patch, resolve(cwd, folder), "codex");
  }
  throw new Refusal(
    "Use the apply_patch tool, or give `apply_patch <<'EOF'` as a command of its own, with the quotes.",
  );
}

function shell(call: Call): Action {
  const timeoutMs = durationOf(call.args.timeout_ms);
  // Codex starts the wrapper in the command's `workdir`, of which older versions do not tell the hook.
  const context = { cwd: textOf(call.args.workdir), keepsFolder: false, background: false, timeoutMs };
  return (
    patchInShell(call, required(call, "command")) ?? shellAction(call, { ...context, patienceMs: timeoutMs ?? 300_000 })
  );
}

export const codex: Agent = {
  title: "Codex CLI",
  programs: ["codex"],
  projectFolder: ".codex",
  hooksFile: "hooks.json",
  userFolder,
  managedFile: "/etc/codex/hooks.json",
  emptySettings: {},
  hooks: ({ strict, lenient }) => ({
    PreToolUse: { matcher: EVERY_TOOL, hooks: [{ type: "command", command: strict, timeout: HOOK_TIMEOUT_SECONDS }] },
    UserPromptSubmit: { hooks: [{ type: "command", command: lenient }] },
  }),
  obstacle(path) {
    const config = parse(readIfPresent(join(userFolder(), "config.toml")) ?? "");
    if (valueAt(config, "features", "hooks") === false) return "its config.toml switches hooks off";
    const isTrusted = Object.entries(valueAt(config, "hooks", "state") ?? {}).some(
      ([key, state]) =>
        key.startsWith(`${path}:pre_tool_use:`) &&
        valueAt(state, "trusted_hash") &&
        valueAt(state, "enabled") !== false,
    );
    return isTrusted || path === this.managedFile ? undefined : "it has not been trusted in `/hooks`";
  },
  nextStep: `Codex skips a hook until you trust it: open \`/hooks\` in Codex.${onMacOs(OPEN_NETWORK, "")}`,

  toolEvent: "PreToolUse",
  promptEvent: "UserPromptSubmit",
  shellTool: "Bash",
  showsNotices: true,
  tools: {
    Bash: shell,
    apply_patch: (call) => applyPatch(required(call, "command"), call.cwd, "codex"),
    read_mcp_resource: (call) => ({ kind: "mcp", server: required(call, "server"), name: "resources/read" }),
  },
  otherTool: prefixedMcpTool,
  rivals: (tool, project, launch) =>
    finishingRivals(hookFiles(project, launch), tool === "apply_patch" ? [tool, "Edit", "Write"] : [tool]),
  rules: ({ cwd, project, input }) =>
    settingsFolders(cwd, project, textOf(input.workspace_cwd))
      .flatMap((folder) => filesIn(join(folder, "rules"), ".rules"))
      .flatMap(readRules)
      .sort((a, b) => Number(b.decision === "deny") - Number(a.decision === "deny")),
  canAsk: () => false,
  // It takes a rewrite only with "allow", and still applies its own sandbox and approvals.
  waivesPrompt: () => true,
  refusesEdits,
  answer: (answer) => permissionAnswer(answer.kind === "pinned" ? { ...answer, kind: "run", allowed: true } : answer),
};
