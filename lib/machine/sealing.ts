import {
  createCipheriv,
  createDecipheriv,
  createPublicKey,
  diffieHellman,
  generateKeyPairSync,
  hkdfSync,
  type KeyObject,
} from "node:crypto";
import { join } from "node:path";

const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const CIPHER = "aes-256-gcm";

/** A seal holds for one command in one folder, so whoever carries it cannot attach it to another. */
export interface SealContext {
  command: string;
  cwd: string;
}

/** Where a worker tells the callers on its machine its public key, and which app it works for. */
export function sealingKeyFile(home: string): string {
  return join(home, "worker", "sealing.json");
}

/**
 * Node 20 can deadlock in exporting a key that it has just generated, so generation itself does the exporting.
 * Its types know of no such mix of encodings.
 */
function generate<Private>(privateKeyEncoding?: object): { publicKey: { x: string }; privateKey: Private } {
  const options = { publicKeyEncoding: { format: "jwk" }, privateKeyEncoding };
  return generateKeyPairSync("x25519", options as never) as never;
}

/** In PEM. */
export function newSealingKey(): string {
  return generate<string>({ format: "pem", type: "pkcs8" }).privateKey;
}

export function publicKeyOf(privateKey: KeyObject): string {
  return privateKey.export({ format: "jwk" }).x ?? "";
}

function derive(privateKey: KeyObject, otherKey: string, salt: string): [key: Buffer, nonce: Buffer] {
  const publicKey = createPublicKey({ key: { kty: "OKP", crv: "X25519", x: otherKey }, format: "jwk" });
  const shared = diffieHellman({ privateKey, publicKey });
  const bytes = Buffer.from(hkdfSync("sha256", shared, salt, "caper environment", KEY_BYTES + NONCE_BYTES));
  return [bytes.subarray(0, KEY_BYTES), bytes.subarray(KEY_BYTES)];
}

function boundTo({ command, cwd }: SealContext): Buffer {
  return Buffer.from(`${cwd}\0${command}`);
}

/** Only the holder of `workerKey`'s private half can read the result. */
export function seal(text: string, workerKey: string, context: SealContext): string {
  const { publicKey, privateKey } = generate<KeyObject>();
  const sender = publicKey.x;
  const cipher = createCipheriv(CIPHER, ...derive(privateKey, workerKey, sender + workerKey)).setAAD(boundTo(context));
  const parts = [Buffer.from(sender, "base64url"), cipher.update(text), cipher.final(), cipher.getAuthTag()];
  return Buffer.concat(parts).toString("base64");
}

/** Throws unless it was sealed to this key, for this context, and is unchanged. */
export function unseal(sealed: string, privateKey: KeyObject, context: SealContext): string {
  const bytes = Buffer.from(sealed, "base64");
  const sender = bytes.toString("base64url", 0, KEY_BYTES);
  const [key, nonce] = derive(privateKey, sender, sender + publicKeyOf(privateKey));
  const decipher = createDecipheriv(CIPHER, key, nonce, { authTagLength: TAG_BYTES });
  decipher.setAAD(boundTo(context)).setAuthTag(bytes.subarray(-TAG_BYTES));
  return Buffer.concat([decipher.update(bytes.subarray(KEY_BYTES, -TAG_BYTES)), decipher.final()]).toString();
}
