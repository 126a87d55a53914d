import { hostname } from "node:os";
import { dirname } from "node:path";
import { isWithin } from "@/lib/domain/common/paths";
import { readContent, statEntry } from "@/lib/entries/entries";
import { below } from "@/lib/entries/paths";
import { SYSTEM_BUNDLES } from "@/lib/machine/certificates";
import type { SandboxSpec } from "@/worker/channel/messages";
import { gateFileAdditions } from "@/worker/sandbox/gate/environment";
import type { SandboxTrust } from "@/worker/sandbox/gate/trust";
import { RELAY_PATH } from "./devices";
import type { Owner, Scaffold } from "./scaffold";

const DEBIAN_JAVA_STORE = "/etc/ssl/certs/java/cacerts";
const ROOT: Owner = { uid: 0, gid: 0 };

/** The scaffold that a path of the sandbox falls in, and the path within it. */
export type Locate = (path: string) => [Scaffold, string] | undefined;

/** Adds what a root filesystem needs to work as a sandbox: a home, a user, names for loopback, and an empty `/run`. */
export function seedRoot(
  locate: Locate,
  { root, user, files, workspace }: SandboxSpec,
  owner: Owner,
  privileged: boolean,
  trust: SandboxTrust | undefined,
): void {
  const source = root.kind === "image" ? root.source : "/";

  function at(path: string, change: (scaffold: Scaffold, inner: string) => void): void {
    const place = locate(path);
    if (place) change(...place);
  }

  function rewrite(path: string, change: (text: string) => string): void {
    const original = below(source, path.slice(1));
    const text = statEntry(original)?.isFile() ? readContent(original).toString() : "";
    const changed = change(text);
    at(path, (scaffold, inner) => {
      scaffold.dependOn(inner);
      if (changed !== text) scaffold.addFile(inner, changed, 0o644, ROOT);
    });
  }

  function addHomeFolder(path: string): void {
    if (!isWithin(path, user.home) || path === "/") return;
    addHomeFolder(dirname(path));
    at(path, (scaffold, inner) => scaffold.addOwnedFolder(inner, owner));
  }

  for (const path of ["/proc", "/sys", "/dev"]) at(path, (scaffold, inner) => scaffold.addFolder(inner));
  if (privileged) at("/run", (scaffold, inner) => scaffold.addEmptyFolder(inner));
  else at("/etc/ssh/ssh_config.d", (scaffold, inner) => scaffold.hide(inner));
  at("/run/lock", (scaffold, inner) => scaffold.addOwnedFolder(inner, owner));

  const loopback = `127.0.0.1 localhost ${hostname()}\n::1 localhost\n`;
  const starts: Record<string, string> = { "/etc/hosts": loopback, "/etc/resolv.conf": "" };
  for (const [path, addition] of Object.entries(gateFileAdditions(RELAY_PATH))) {
    rewrite(path, (text) => (starts[path] ?? text) + addition);
  }
  const isFile = (path: string): boolean => statEntry(below(source, path.slice(1)))?.isFile() === true;
  if (trust) {
    const { authority, javaStores } = trust.settings;
    for (const path of SYSTEM_BUNDLES.filter(isFile)) rewrite(path, (text) => `${text}\n${authority}`);
    for (const path of new Set([...javaStores, DEBIAN_JAVA_STORE].filter(isFile))) {
      if (!isWithin(path, workspace))
        at(path, (scaffold, inner) => scaffold.addFile(inner, trust.javaStore, 0o644, ROOT));
    }
  }
  const lacksHome = root.kind === "image" || !statEntry(user.home);
  // ssh and others refuse a user without an account, and a directory service cannot be reached from here.
  rewrite("/etc/passwd", (text) => {
    const lines = text.split("\n");
    const others = lines.filter((line) => line.split(":")[2] !== `${owner.uid}`);
    const account = `${owner.uid === 0 ? "root" : user.name}:x:${owner.uid}:${owner.gid}::${user.home}:/bin/bash`;
    return lacksHome || others.length === lines.length ? [account, ...others].join("\n") : text;
  });
  for (const folder of lacksHome ? [user.home, dirname(workspace)] : []) addHomeFolder(folder);
  for (const { path, base64, mode } of files) {
    addHomeFolder(dirname(path));
    const fileOwner = isWithin(path, user.home) ? owner : ROOT;
    at(path, (scaffold, inner) => scaffold.addFile(inner, Buffer.from(base64, "base64"), mode, fileOwner));
  }
}
