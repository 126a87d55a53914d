import type { ReadEntry } from "tar";
import type { Member, Members } from "./member";

/** Of an archive that is not compressed. The parser touches no file, and is done when `end` returns. */
export function tarMembers(tar: Buffer): Members {
  // Loaded on first use, which most commands never reach.
  const { Parser }: typeof import("tar/parse") = require("tar/parse");
  const members: (Member | undefined)[] = [];
  const parser = new Parser({ brotli: false, zstd: false });
  parser.on("entry", (entry: ReadEntry) => {
    const member: Member = { name: entry.path, content: Buffer.alloc(0) };
    if (entry.type !== "Directory") members.push(member);
    entry.on("data", (chunk) => {
      member.content = member.content.length === 0 ? chunk : Buffer.concat([member.content, chunk]);
    });
  });
  // Such as a sparse file.
  parser.on("ignoredEntry", ({ path }: ReadEntry) => members.push({ name: path, content: Buffer.alloc(0) }, undefined));
  for (const fault of ["warn", "error"]) parser.on(fault, () => members.push(undefined));
  parser.end(tar);
  return members;
}
