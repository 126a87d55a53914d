import { createCipheriv, createDecipheriv, randomBytes, scryptSync } from "node:crypto";
import { join } from "node:path";
import { readJson, writeJson } from "@/lib/machine/files";
import { caperHome } from "@/lib/machine/home";
import type { Connection } from "@/sdk/connection";

const COST = { N: 2 ** 16, r: 8, p: 2, maxmem: 128 * 1024 * 1024 };
const [SALT_END, NONCE_END, TAG_END] = [16, 28, 44];

/** A reviewer's token under their passphrase. It opens only for the address that it was locked for. */
export interface LockedToken {
  url: string;
  name: string;
  locked: string;
}

export function reviewerFile(): string {
  return join(caperHome(), "reviewer.json");
}

function keyFrom(passphrase: string, salt: Buffer): Buffer {
  return scryptSync(passphrase.normalize(), salt, 32, COST);
}

export function saveLocked({ url, token }: Connection, name: string, passphrase: string): void {
  const [salt, nonce] = [randomBytes(SALT_END), randomBytes(NONCE_END - SALT_END)];
  const cipher = createCipheriv("aes-256-gcm", keyFrom(passphrase, salt), nonce).setAAD(Buffer.from(url));
  const body = Buffer.concat([cipher.update(token), cipher.final()]);
  const locked = Buffer.concat([salt, nonce, cipher.getAuthTag(), body]).toString("base64");
  writeJson(reviewerFile(), { url, name, locked } satisfies LockedToken);
}

export function readLocked(): LockedToken | undefined {
  const saved = readJson(reviewerFile());
  return saved && { url: String(saved.url), name: String(saved.name), locked: String(saved.locked) };
}

/** Nothing for a wrong passphrase. */
export function unlock({ url, locked }: LockedToken, passphrase: string): Connection | undefined {
  const bytes = Buffer.from(locked, "base64");
  const key = keyFrom(passphrase, bytes.subarray(0, SALT_END));
  try {
    const decipher = createDecipheriv("aes-256-gcm", key, bytes.subarray(SALT_END, NONCE_END));
    decipher.setAAD(Buffer.from(url)).setAuthTag(bytes.subarray(NONCE_END, TAG_END));
    return { url, token: Buffer.concat([decipher.update(bytes.subarray(TAG_END)), decipher.final()]).toString() };
  } catch {
    return undefined;
  }
}
