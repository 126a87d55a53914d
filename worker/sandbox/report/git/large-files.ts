// Git LFS: git has a short pointer, and the content is in a store of its own.
import { createHash } from "node:crypto";
import { readChunks } from "../content";
import type { ObservedEntry } from "../observation";

export function pointerTo(oid: string, size: number): Buffer {
  return Buffer.from(`version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${size}\n`);
}

export function parsePointer(blob: Buffer | undefined): { oid: string; size: number } | undefined {
  const [, oid, size] =
    /^version https:\/\/git-lfs\S+\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\nsize (\d+)\n/.exec(
      blob?.toString("latin1", 0, 1024) ?? "",
    ) ?? [];
  return oid === undefined ? undefined : { oid, size: Number(size) };
}

export function storedAt(common: string, oid: string): string {
  return `${common}/lfs/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`;
}

export function oidOf(entry: ObservedEntry): string | undefined {
  const hash = createHash("sha256");
  for (const chunk of readChunks(entry)) {
    if (!chunk) return undefined;
    hash.update(chunk);
  }
  return hash.digest("hex");
}
