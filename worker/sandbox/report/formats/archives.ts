import { constants, unzipSync } from "node:zlib";
import { readWhole } from "../content";
import type { ObservedEntry } from "../observation";
import type { Member, Members } from "./member";
import { tarMembers } from "./tar-members";
import { zipMembers } from "./zip-members";

type Visit = (member: Member) => void;

const MAX_UNPACKED_BYTES = 128 * 1024 * 1024;
const MAX_DEPTH = 3;
const TAR_BLOCK = 512;
/** xz, bzip2, zstd, 7z, and what openssl, gpg and age encrypt. */
const SEALED = [
  "\xfd7zXZ",
  ...[..."123456789"].map((level) => `BZh${level}`),
  "\x28\xb5\x2f\xfd",
  "7z\xbc\xaf",
  "Salted__",
  "U2FsdGVkX1",
  "\x8c\x0d\x04",
  "-----BEGIN PGP MESSAGE",
  "age-encryption.org",
];

export function archiveKind(head: Buffer): "deflate" | "zip" | "tar" | "sealed" | undefined {
  const magic = head.toString("latin1", 0, 24);
  if (magic.startsWith("\x1f\x8b") || (head[0] === 0x78 && [0x01, 0x9c, 0xda].includes(head[1] ?? 0))) return "deflate";
  if (magic.startsWith("PK\x03\x04")) return "zip";
  if (head.toString("latin1", 257, 262) === "ustar") return "tar";
  return SEALED.some((sealed) => magic.startsWith(sealed)) ? "sealed" : undefined;
}

/** gzip or zlib, even if cut short. Undefined if it is neither, or unpacks to more than `maxBytes`. */
export function inflateLeniently(bytes: Buffer, maxBytes: number): Buffer | undefined {
  try {
    return unzipSync(bytes, { maxOutputLength: maxBytes, finishFlush: constants.Z_SYNC_FLUSH });
  } catch {
    return undefined;
  }
}

function membersOf(archive: Buffer): Members {
  const kind = archiveKind(archive);
  if (kind === "zip") return zipMembers(archive, MAX_UNPACKED_BYTES);
  if (kind === "tar") return tarMembers(archive);
  const content = kind === "deflate" ? inflateLeniently(archive, MAX_UNPACKED_BYTES) : undefined;
  return content && archiveKind(content) === "tar" ? tarMembers(content) : [content && { name: "", content }];
}

/** Visits each member, and those of archives inside it. False if any part was encrypted, broken or too large. */
export function unpack(entry: ObservedEntry, visit: Visit): boolean {
  let left = 2 * MAX_UNPACKED_BYTES;

  function walk(archive: Buffer, prefix: string, depth: number): boolean {
    let whole = true;
    try {
      for (const member of membersOf(archive)) {
        left -= (member?.content.length ?? 0) + TAR_BLOCK;
        if (left < 0) return false;
        if (member) visit({ name: prefix + member.name, content: member.content });
        const nested = member && archiveKind(member.content);
        if (!member || (nested && (depth >= MAX_DEPTH || !walk(member.content, `${prefix}${member.name}/`, depth + 1))))
          whole = false;
      }
    } catch {
      // An offset past the end, or a stream that does not inflate: the archive is not what its header says.
      return false;
    }
    return whole;
  }

  const archive = readWhole(entry, MAX_UNPACKED_BYTES);
  return archive !== undefined && walk(archive, "", 1);
}
