import { createHash } from "node:crypto";
import { closeSync, fstatSync, lstatSync, openSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

function unlessDenied(read, fallback) {
  try {
    return read();
  } catch (error) {
    if (error.code === "EACCES") return fallback;
    throw error;
  }
}

/** Everything that a commit must get right, by path. Hard links show as the first name of the same inode. */
export function readTree(root) {
  const tree = {};
  const firstNames = new Map();
  function visit(name) {
    const path = Buffer.concat([Buffer.from(root), Buffer.from(name, "latin1")]);
    const stats = unlessDenied(() => lstatSync(path, { bigint: true }));
    if (!stats) return;
    const facts = [stats.mode.toString(8), `${stats.uid}:${stats.gid}`];
    if (!firstNames.has(stats.ino)) firstNames.set(stats.ino, name);
    if (!stats.isDirectory()) facts.push(`same as ${firstNames.get(stats.ino)}`);
    if (stats.isSymbolicLink()) facts.push(readlinkSync(path, "latin1"));
    if (stats.isFile()) {
      const content = unlessDenied(() => readFileSync(path), "");
      facts.push(stats.size, stats.mtimeNs, createHash("sha1").update(content).digest("hex"));
    }
    tree[name] = facts.join(" ");
    if (!stats.isDirectory()) return;
    for (const child of unlessDenied(() => readdirSync(path, "latin1"), []).sort()) visit(`${name}/${child}`);
  }
  visit("");
  return tree;
}

function filesOf(root) {
  const files = [];
  function visit(name) {
    const path = Buffer.concat([Buffer.from(root), Buffer.from(name, "latin1")]);
    const stats = unlessDenied(() => lstatSync(path));
    if (stats?.isFile()) files.push({ name, path, inode: stats.ino });
    if (!stats?.isDirectory()) return;
    for (const child of unlessDenied(() => readdirSync(path, "latin1"), []).sort()) visit(`${name}/${child}`);
  }
  visit("");
  return files;
}

/** Opens each file, as a program outside Caper might have. `names` says under which names each handle's file is now. */
export function openEachFile(root) {
  const handles = filesOf(root).map(({ name, path }) => [name, openSync(path, "r")]);
  return {
    names() {
      const files = filesOf(root);
      const namesOf = (handle) => files.filter(({ inode }) => inode === fstatSync(handle).ino).map(({ name }) => name);
      return Object.fromEntries(handles.map(([name, handle]) => [name, namesOf(handle)]));
    },
    close() {
      for (const [, handle] of handles) closeSync(handle);
    },
  };
}
