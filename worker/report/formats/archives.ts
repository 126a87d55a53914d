import { constants, inflateRawSync, unzipSync } from "node:zlib";
import { readWhole } from "../content";
import type { ObservedEntry } from "../observation";

export interface Member {
  /** Empty for a compressed stream that holds one nameless file. */
  name: string;
  content: Buffer;
}

type Visit = (member: Member) => void;

const MAX_UNPACKED_BYTES = 128 * 1024 * 1024;
const MAX_DEPTH = 3;
const TAR_BLOCK = 512;
const ZIP_END = Buffer.from("PK\x05\x06", "latin1");
/** xz, bzip2, zstd, 7z, and what openssl, gpg and age encrypt. */
const SEALED = [
  "\xfd7zXZ",
  "BZh9",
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

function field(header: Buffer, start: number, length: number): string {
  return header.toString("utf8", start, start + length).split("\0", 1)[0] ?? "";
}

function* tarMembers(tar: Buffer): Generator<Member | undefined> {
  let longName: string | undefined;
  for (let at = 0; at + TAR_BLOCK <= tar.length && tar[at] !== 0; ) {
    const header = tar.subarray(at, at + TAR_BLOCK);
    const size = Number.parseInt(field(header, 124, 12), 8);
    if (!(size >= 0)) return yield undefined;
    const content = tar.subarray(at + TAR_BLOCK, at + TAR_BLOCK + size);
    const type = field(header, 156, 1);
    if (type === "L") longName = field(content, 0, size);
    else if (type === "x") longName = /^\d+ path=(.*)$/m.exec(content.toString())?.[1];
    else {
      const prefix = header[262] === 0 ? field(header, 345, 155) : "";
      if (type !== "5" && type !== "g")
        yield { name: longName ?? (prefix && `${prefix}/`) + field(header, 0, 100), content };
      longName = undefined;
    }
    at += TAR_BLOCK * (1 + Math.ceil(size / TAR_BLOCK));
  }
}

function* zipMembers(zip: Buffer): Generator<Member | undefined> {
  const end = zip.lastIndexOf(ZIP_END);
  let at = zip.readUInt32LE(end + 16);
  for (let left = zip.readUInt16LE(end + 10); left > 0; left--) {
    const nameLength = zip.readUInt16LE(at + 28);
    const name = zip.toString("utf8", at + 46, at + 46 + nameLength);
    const local = zip.readUInt32LE(at + 42);
    const start = local + 30 + zip.readUInt16LE(local + 26) + zip.readUInt16LE(local + 28);
    const stored = zip.subarray(start, start + zip.readUInt32LE(at + 20));
    const method = zip.readUInt16LE(at + 10);
    if (zip.readUInt16LE(at + 8) & 1 || (method !== 0 && method !== 8)) {
      yield { name, content: Buffer.alloc(0) };
      yield undefined;
    } else if (!name.endsWith("/")) {
      yield { name, content: method === 0 ? stored : inflateRawSync(stored, { maxOutputLength: MAX_UNPACKED_BYTES }) };
    }
    at += 46 + nameLength + zip.readUInt16LE(at + 30) + zip.readUInt16LE(at + 32);
  }
}

function membersOf(archive: Buffer): Iterable<Member | undefined> {
  const kind = archiveKind(archive);
  if (kind === "zip") return zipMembers(archive);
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
