import { readFileSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "@/lib/machine/files";
import { nativeFolder } from "./programs";
import { installationId } from "./runtime";

/** AppArmor reads a path as a pattern, and `\xNN` as that byte. */
function literal(path: string): string {
  const plain = (byte: number): boolean => /[\w/.-]/.test(String.fromCharCode(byte));
  const escaped = (byte: number): string => `\\x${byte.toString(16).padStart(2, "0")}`;
  return [...Buffer.from(path)].map((byte) => (plain(byte) ? String.fromCharCode(byte) : escaped(byte))).join("");
}

/** Writes the shipped profile for this CAPER_HOME alone. It covers the helpers of later versions too. */
export function writeProfile(home: string): { name: string; file: string } {
  const name = `caper-sys-${installationId(home)}`;
  const file = join(home, "worker", name);
  const profile = readFileSync(join(nativeFolder(), "caper-sys.apparmor"), "utf8")
    .replace(/^# `caper doctor`.*\n/m, "")
    .replace('caper-sys "@{HOME}/.caper', () => `${name} "${literal(home)}`);
  replaceFile(file, profile, 0o644);
  return { name, file };
}
