import { homedir } from "node:os";
import { join, resolve } from "node:path";
import picomatch from "picomatch";
import { isWithin } from "@/lib/domain/common/paths";
import { type Call, listOf } from "../agent";
import { flagValues } from "../launch";
import { EDITING, READING } from "../permissions/built-in";
import { byWildcard, type Permission } from "../permissions/permission";
import { valueAt } from "../settings-files";
import { realPath } from "../tools/paths";
import { type ClaudeSettings, projectOf, settingsFiles } from "./settings";

interface Written {
  decision: Permission["decision"];
  tool: string;
  pattern?: string;
  source: string;
}

const FLAGS = {
  deny: ["--disallowedTools", "--disallowed-tools"],
  ask: [],
  allow: ["--allowedTools", "--allowed-tools"],
};

/** As in .gitignore, but `//` starts at the root, `~/` at home and `/` at the project. */
function byPath(pattern: string, project: string): (path: string) => boolean {
  const [, anchor = "", glob = ""] = /^(\/\/|~\/|\.?\/)?(.*?)\/?$/s.exec(pattern) ?? [];
  const base = { "//": "/", "~/": join(homedir(), "/") }[anchor] ?? join(project, "/");
  const anywhere = anchor === "" && !glob.includes("/") ? "**/" : "";
  const isMatch = picomatch([anywhere + glob, `${anywhere}${glob}/**`], { dot: true });
  return (path) => path.startsWith(base) && isMatch(path.slice(base.length));
}

/** A rule that Claude Code ignores may still restrict here, but never permit. */
function written({ cwd, launch }: Call): Written[] {
  const files = settingsFiles(cwd, launch());
  const onlyManaged = files.some((file) => file.source === "managed" && file.settings.allowManagedPermissionRulesOnly);
  const [sources] = flagValues(launch(), "--setting-sources");
  const mayAllow = ({ source, path }: ClaudeSettings): boolean => {
    if (source === "managed" || onlyManaged) return source === "managed";
    if (source === "flag") return true;
    const isLoaded = source === "user" || path.startsWith(join(projectOf(cwd), ".claude/"));
    return isLoaded && (sources?.split(",").includes(source) ?? true);
  };
  return (["deny", "ask", "allow"] as const).flatMap((decision) => {
    const fromFiles = files
      .filter((file) => decision !== "allow" || mayAllow(file))
      .flatMap(({ path, settings }) =>
        listOf(valueAt(settings, "permissions", decision)).map((text) => [String(text), path]),
      );
    const fromFlags = (decision === "allow" && onlyManaged ? [] : FLAGS[decision]).flatMap((flag) =>
      flagValues(launch(), flag).flatMap((list) =>
        (list.match(/(?:\([^)]*\)|[^\s,])+/g) ?? []).map((text) => [text, flag]),
      ),
    );
    return [...fromFiles, ...fromFlags].map(([text = "", where]) => {
      const [, tool = "", pattern] = /^(\w+)(?:\((.*)\))?$/s.exec(text) ?? [];
      return { decision, tool, pattern, source: `${text} in ${where}` };
    });
  });
}

export function rules(call: Call): Permission[] {
  const { cwd, input } = call;
  const fromUser = written(call).flatMap(({ decision, tool, pattern, source }): Permission[] => {
    if (tool === "Bash") return [{ decision, source, matches: byWildcard(pattern || "*", decision) }];
    if (!pattern || decision === "allow" || !/^(Read|Edit)$/.test(tool)) return [];
    const isNamed = byPath(pattern, projectOf(cwd));
    const matches: Permission["matches"] = ({ words, reads, writes }) =>
      (tool === "Read" ? [...words.slice(1), ...reads] : writes).some((word) =>
        isNamed(resolve(cwd, word.replace(/^~(?=\/)/, homedir()))),
      );
    return [{ decision, source, matches }];
  });
  // Claude Code cannot see that a wrapped command only reads, and "allow" would let a plan make changes.
  if (input.permission_mode === "plan") {
    const plan: Permission = { decision: "ask", source: "plan mode", matches: () => true };
    return [...fromUser.filter(({ decision }) => decision !== "allow"), plan];
  }
  return [...fromUser, READING, ...(input.permission_mode === "acceptEdits" ? [EDITING] : [])];
}

/** With `-p` or the SDK, what would be a question to the user is refused, or left to a program. */
function isAttended(): boolean {
  const { CLAUDE_CODE_SESSION_ATTENDED, CLAUDE_CODE_ENTRYPOINT = "" } = process.env;
  return CLAUDE_CODE_SESSION_ATTENDED !== "0" && !CLAUDE_CODE_ENTRYPOINT.startsWith("sdk");
}

export function waivesPrompt({ input: { permission_mode: mode = "default" } }: Call): boolean {
  return mode === "bypassPermissions" || (isAttended() && (mode === "default" || mode === "acceptEdits"));
}

/** Accepting edits does not cover these. */
const PROTECTED = /\/\.(git|claude|vscode|idea)\//;

/** What Claude Code itself would do about an edit of this file. */
function stanceOn(call: Call, path: string): Permission["decision"] {
  const [project, mode] = [realPath(projectOf(call.cwd)), call.input.permission_mode];
  const decision = written(call).find(
    ({ tool, pattern }) => (tool === "Edit" || tool === call.tool) && (!pattern || byPath(pattern, project)(path)),
  )?.decision;
  if (mode === "plan" || decision === "deny") return "deny";
  const isAccepted = mode === "bypassPermissions" || (mode === "acceptEdits" && isWithin(path, project));
  if (decision === "allow" || (decision === undefined && isAccepted)) return "allow";
  return isAttended() && mode !== "dontAsk" ? "ask" : "deny";
}

export function refusesEdits(call: Call, paths: string[]): boolean {
  return paths.some((path) => stanceOn(call, path) === "deny");
}

export function acceptsEdits(call: Call, paths: string[]): boolean {
  return paths.every((path) => stanceOn(call, path) === "allow" && !PROTECTED.test(path));
}
