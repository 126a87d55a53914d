import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse, stringify } from "smol-toml";
import { sha256 } from "@/lib/domain/common/sha256";
import { isRecord, readIfPresent, replaceFile } from "@/lib/machine/files";
import { installedHooks } from "../agents/hook-settings";
import { readSettings, valueAt } from "../agents/settings-files";

const DEFAULT_TIMEOUT_SECONDS = 600;

function sortedJson(value: unknown): string {
  return JSON.stringify(value, (_, part: unknown) =>
    isRecord(part) ? Object.fromEntries(Object.entries(part).sort(([one], [other]) => (one < other ? -1 : 1))) : part,
  );
}

/** What Codex's `/hooks` would store for each of Caper's hooks in this file: a hash of the hook with its defaults. */
function trustedHashes(hooksFile: string): [key: string, hash: string][] {
  const settings = readSettings(hooksFile);
  return Object.keys(valueAt(settings, "hooks") ?? {}).flatMap((event) =>
    installedHooks(settings, "codex", event).map(({ path: [, , index = 0, , position = 0] }): [string, string] => {
      const group: unknown = Object(valueAt(settings, "hooks", event))[index];
      const label = event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
      const hook = { async: false, timeout: DEFAULT_TIMEOUT_SECONDS, ...Object(Object(group).hooks[position]) };
      const identity = { event_name: label, matcher: valueAt(group, "matcher"), hooks: [hook] };
      return [`${hooksFile}:${label}:${index}:${position}`, `sha256:${sha256(sortedJson(identity))}`];
    }),
  );
}

/** Codex skips a hook until a person trusts it, and a hosted machine has no person. Only Caper's own are trusted. */
export function trustCodexHooks(hooksFile: string): void {
  const file = join(dirname(hooksFile), "config.toml");
  const before = readIfPresent(file) ?? "";
  const states = valueAt(parse(before), "hooks", "state");
  let text = before;
  for (const [key, hash] of trustedHashes(hooksFile)) {
    const earlier = valueAt(states, key, "trusted_hash");
    text =
      typeof earlier === "string"
        ? text.replace(earlier, hash)
        : `${text}\n${stringify({ hooks: { state: { [key]: { trusted_hash: hash } } } })}\n`;
  }
  if (text === before) return;
  // An edit that broke the file would switch off its other settings.
  parse(text);
  const target = existsSync(file) ? realpathSync(file) : file;
  replaceFile(target, text, (statSync(target, { throwIfNoEntry: false })?.mode ?? 0o600) & 0o777);
}
