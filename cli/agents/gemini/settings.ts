import { homedir } from "node:os";
import { join } from "node:path";
import { onMacOs } from "../agent";
import { projectFolders, readSettings, type SettingsFile } from "../settings-files";

export const SYSTEM = onMacOs("/Library/Application Support/GeminiCli", "/etc/gemini-cli");
export const SHELL_TOOL = "run_shell_command";

export function userFolder(): string {
  return join(process.env.GEMINI_CLI_HOME || homedir(), ".gemini");
}

/** In the order in which Gemini CLI joins their hooks. */
export function settingsFiles(cwd: string): SettingsFile[] {
  const folders = [userFolder(), ...projectFolders(cwd).map((folder) => join(folder, ".gemini")), SYSTEM];
  return [...new Set(folders)]
    .map((folder) => join(folder, "settings.json"))
    .map((path) => ({ path, settings: readSettings(path) }));
}
