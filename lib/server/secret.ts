import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { caperHome } from "@/lib/machine/home";
import { newSecret } from "./ids";
import { settings } from "./settings";

const SEAL_VERSION = 1;
const NONCE_END = 13;
const TAG_END = 29;

function secretFromFile(home: string): string {
  const file = join(/* turbopackIgnore: true */ home, "secret");
  if (!existsSync(/* turbopackIgnore: true */ file)) {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    // Linked into place whole, so that two processes that start together end up with the same secret.
    const draft = `${file}.${process.pid}`;
    writeFileSync(draft, `${newSecret()}\n`, { mode: 0o600, flush: true });
    try {
      linkSync(draft, file);
    } catch (error) {
      if (!existsSync(/* turbopackIgnore: true */ file)) throw error;
    } finally {
      rmSync(draft);
    }
  }
  const secret = readFileSync(/* turbopackIgnore: true */ file, "utf8").trim();
  if (secret.length < 32)
    throw new Error(`${file} is damaged. Restore it from a backup, or delete it to get a new one.`);
  return secret;
}

const keys = new Map<string, Buffer>();

/** A 32-byte key for one purpose, from the installation's secret, which is never in the database. */
export function deriveKey(purpose: string): Buffer {
  const key =
    keys.get(purpose) ??
    Buffer.from(hkdfSync("sha256", settings().secret ?? secretFromFile(caperHome()), "caper", purpose, 32));
  keys.set(purpose, key);
  return key;
}

/** Tells equal texts from different ones, and gives someone with the database no way to test a guess. */
export function fingerprint(text: string): string {
  return createHmac("sha256", deriveKey("fingerprint")).update(text).digest("base64url");
}

/** Encrypts the text so that it opens only for the same `owner`, and so cannot be moved to another row. */
export function seal(text: string, owner: string): Buffer {
  const nonce = randomBytes(NONCE_END - 1);
  const cipher = createCipheriv("aes-256-gcm", deriveKey("seal"), nonce).setAAD(Buffer.from(owner));
  const body = Buffer.concat([cipher.update(text), cipher.final()]);
  return Buffer.concat([Buffer.of(SEAL_VERSION), nonce, cipher.getAuthTag(), body]);
}

/** Null when it was sealed with another secret or for another owner. */
export function unseal(sealed: Buffer, owner: string): string | null {
  const key = deriveKey("seal");
  try {
    const decipher = createDecipheriv("aes-256-gcm", key, sealed.subarray(1, NONCE_END));
    decipher.setAAD(Buffer.from(owner)).setAuthTag(sealed.subarray(NONCE_END, TAG_END));
    return Buffer.concat([decipher.update(sealed.subarray(TAG_END)), decipher.final()]).toString();
  } catch {
    return null;
  }
}
