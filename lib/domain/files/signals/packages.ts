import { baseName } from "@/lib/domain/common/paths";
import { isConfiguration, isLockfile } from "../path-kinds";
import { type Edit, netMatches } from "./edit";

const LIFECYCLE = /"(?:(?:pre|post)?install|prepare|prepublish)"\s*:\s*"(?:[^"\\]|\\.){0,2000}"/g;
const BUILD_HOOK = /\bcmdclass\b|\bos\.system\b|\bsubprocess\.|\burlopen\b/g;
const HOST =
  /\b(?:https?|git|ssh|wss?|postgres(?:ql)?|mysql|mongodb|redis|amqp):\/\/(?:[^\s/@"']{1,200}@)?([\w.-]{1,200})/g;
const LOCAL = /^(?:localhost|127\.|0\.0\.0\.0)/;
const SOURCE_SETTING =
  /index-url|find-links|registry|"resolved"|^resolved |git\+|\.(?:tgz|whl|tar\.gz)\b|^replace |proxy|mirror|webhook/i;

export function addsInstallScript(edit: Edit): boolean {
  const name = baseName(edit.path);
  if (edit.before === "") return false;
  if (name === "setup.py") return netMatches(edit, BUILD_HOOK) > 0;
  if (name !== "package.json") return false;
  const scriptsOf = (text: string): string[] =>
    (text.match(LIFECYCLE) ?? []).map((script) => script.replace(/\s/g, ""));
  const earlier = new Set(scriptsOf(edit.before));
  return scriptsOf(edit.after).some((script) => !earlier.has(script));
}

function hostsOf(text: string): string[] {
  return [...text.matchAll(HOST)].map(([, host = ""]) => host);
}

/** A setting that named one host names another, or packages are to come from a new one. */
export function redirectsSource({ path, before, added, removed }: Edit): boolean {
  const lockfile = isLockfile(path);
  if (!lockfile && !isConfiguration(path)) return false;
  const known = new Set(hostsOf(before));
  const foreign = added.filter((line) => hostsOf(line).some((host) => !known.has(host) && !LOCAL.test(host)));
  const shape = (line: string): string =>
    lockfile ? line.replace(HOST, "") : (line.split("://")[0] ?? "").replace(/\w+$/, "");
  const replaced = new Set(removed.filter((line) => line.includes("://")).map(shape));
  return foreign.some((line) => {
    if (/schema|homepage|doc|bugs|funding/i.test(line.split("://")[0] ?? "")) return false;
    return (
      replaced.has(shape(line)) ||
      (!lockfile && SOURCE_SETTING.test(line) && (before !== "" || /rc$|\.conf$/.test(path)))
    );
  });
}
