import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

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
