import { createHash } from "node:crypto";

/** In hex. */
export function sha256(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

/** Enough to tell texts apart where no one gains by a collision. */
export function shortHash(text: string): string {
  return sha256(text).slice(0, 16);
}
