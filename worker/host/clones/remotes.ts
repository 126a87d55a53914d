import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { localName, nameOf, parseRemote } from "@/lib/domain/policies/remotes";
import { readGitConfig, readStart, type Setting } from "./git-config";

const MAX_ADDRESSES = 50;
const MAX_ADDRESS_LENGTH = 600;
const MAX_LOCAL_HOPS = 3;
const POINTER_BYTES = 4096;

export interface Remotes {
  /** The repositories that its remotes name now. */
  current: string[];
  /** The one that its reflog says it was cloned from. */
  clonedFrom: string[];
  /** The folders on this machine that it is a clone or a worktree of. */
  sources: string[];
}

/** The folder with the settings of a clone, a linked worktree or a submodule. */
function commonFolder(top: string): string {
  const named = /^gitdir: (.+)/.exec(readStart(join(top, ".git"), POINTER_BYTES))?.[1];
  const own = resolve(top, named?.trim() ?? ".git");
  return resolve(own, readStart(join(own, "commondir"), POINTER_BYTES).trim());
}

function userSettings(): Setting[] {
  const xdg = process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
  return readGitConfig(["/etc/gitconfig", join(xdg, "git", "config"), join(homedir(), ".gitconfig")]);
}

/** As it is written, and as the longest `url.BASE.insteadOf` rewrites it. */
function spellingsOf(address: string, settings: Setting[]): string[] {
  const [rewrite] = settings
    .filter(([key, prefix]) => /^url\..*\.insteadof$/.test(key) && address.startsWith(prefix))
    .sort(([, a], [, b]) => b.length - a.length);
  if (!rewrite) return [address];
  return [address, rewrite[0].slice("url.".length, -".insteadof".length) + address.slice(rewrite[1].length)];
}

/** People with two accounts at a host give it an alias in their SSH settings. */
function realHost(alias: string): string {
  let applies = false;
  for (const line of readStart(join(homedir(), ".ssh", "config")).split("\n")) {
    const [keyword = "", ...words] = line.trim().split(/[\s="]+/);
    if (/^(?:host|match)$/i.test(keyword)) applies = words.includes(alias);
    else if (applies && /^hostname$/i.test(keyword) && words[0]) return words[0].replaceAll("%h", alias);
  }
  return alias;
}

/** A clone of a clone on this machine is a clone of that one's remotes too. */
function namesOf(address: string, top: string, hops: number): string[] {
  const remote = parseRemote(address);
  if (remote) return [remote.host, realHost(remote.host)].flatMap((host) => nameOf({ ...remote, host }) ?? []);
  const path = address.replace(/^file:\/\//, "");
  // Anything else with a colon is for one of git's helper programs, and may hold a password.
  if (/^[^/]*:/.test(path)) return [];
  const folder = resolve(top, path).replace(/\/\.git$/, "");
  const isClone = hops > 0 && existsSync(join(folder, ".git"));
  return [localName(folder), ...(isClone ? remotesOf(folder, hops - 1).current : [])];
}

export function remotesOf(top: string, hops = MAX_LOCAL_HOPS): Remotes {
  const folder = commonFolder(top);
  const own = readGitConfig([join(folder, "config")]);
  const configured = own.filter(([key]) => /^remote\..*\.(?:push)?url$/.test(key)).map(([, address]) => address);
  const cloned =
    /^[^\n]*\tclone: from (.+)/.exec(readStart(join(folder, "logs", "HEAD"), POINTER_BYTES))?.slice(1) ?? [];
  const settings = configured.length + cloned.length > 0 ? [...own, ...userSettings()] : [];
  const named = (addresses: string[]): string[] => {
    const usable = addresses.filter(({ length }) => length > 0 && length <= MAX_ADDRESS_LENGTH);
    const spellings = usable
      .slice(0, hops === MAX_LOCAL_HOPS ? MAX_ADDRESSES : 3)
      .flatMap((one) => spellingsOf(one, settings));
    return [...new Set(spellings.flatMap((address) => namesOf(address, top, hops)))];
  };
  const [current, clonedFrom] = [named(configured), named(cloned)];
  const local = [...current, ...clonedFrom].filter((name) => name.startsWith("file://"));
  const sources = [...local.map((name) => name.slice("file://".length)), folder.replace(/\/\.git$/, "")];
  return { current, clonedFrom, sources: sources.filter((source) => source !== top) };
}
