import { createHash, generateKeyPairSync, type KeyObject, randomBytes, sign } from "node:crypto";
import ipaddr from "ipaddr.js";
import { isAddress } from "@/lib/domain/network/addresses";
import { toPem } from "@/lib/machine/certificates";

// Node reads certificates but cannot make one. These few lines of DER follow RFC 5280.
const DAY_MS = 24 * 60 * 60_000;
const Tag = { boolean: 1, integer: 2, bits: 3, octets: 4, oid: 6, utf8: 12, time: 23, sequence: 48, set: 49 } as const;
const Oid = {
  commonName: "550403",
  ecdsaWithSha256: "2a8648ce3d040302",
  subjectKeyId: "551d0e",
  keyUsage: "551d0f",
  subjectAltName: "551d11",
  basicConstraints: "551d13",
  authorityKeyId: "551d23",
  extendedKeyUsage: "551d25",
  serverAuth: "2b06010505070301",
} as const;

function der(tag: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  const { length } = body;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.of(tag, ...size), body]);
}

const sequence = (...parts: Buffer[]): Buffer => der(Tag.sequence, ...parts);
const oid = (hex: string): Buffer => der(Tag.oid, Buffer.from(hex, "hex"));
const TRUE = der(Tag.boolean, Buffer.of(255));
const ALGORITHM = sequence(oid(Oid.ecdsaWithSha256));

function name(text: string): Buffer {
  return sequence(der(Tag.set, sequence(oid(Oid.commonName), der(Tag.utf8, Buffer.from(text)))));
}

function daysFromNow(days: number): Buffer {
  const digits = new Date(Date.now() + days * DAY_MS).toISOString().replace(/\D/g, "");
  return der(Tag.time, Buffer.from(`${digits.slice(2, 14)}Z`));
}

function extension(id: string, value: Buffer, { isCritical = false } = {}): Buffer {
  return sequence(oid(id), ...(isCritical ? [TRUE] : []), der(Tag.octets, value));
}

function newKeys(): { privateKey: KeyObject; spki: Buffer; id: Buffer } {
  const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const spki = publicKey.export({ type: "spki", format: "der" });
  return { privateKey, spki, id: createHash("sha256").update(spki).digest().subarray(0, 20) };
}

/** Signs the certificates that the gate shows to commands. Its key exists only in this process's memory. */
export class Authority {
  private readonly keys = newKeys();
  private readonly name = name(`Caper gate ${this.keys.id.toString("hex", 0, 4)}`);
  readonly certificate = this.sign(this.name, this.keys.spki, 3650, [
    extension(Oid.basicConstraints, sequence(TRUE, der(Tag.integer, Buffer.of(0))), { isCritical: true }),
    extension(Oid.keyUsage, der(Tag.bits, Buffer.of(1, 0b110)), { isCritical: true }),
    extension(Oid.subjectKeyId, der(Tag.octets, this.keys.id)),
  ]);

  /** A new key, and a certificate for it that is good for this host alone. */
  issue(host: string): { key: string; cert: string } {
    const { privateKey, spki } = newKeys();
    const alternative = isAddress(host)
      ? der(0x87, Buffer.from(ipaddr.parse(host).toByteArray()))
      : der(0x82, Buffer.from(host));
    const cert = this.sign(name(host.slice(-64)), spki, 390, [
      extension(Oid.subjectAltName, sequence(alternative)),
      extension(Oid.keyUsage, der(Tag.bits, Buffer.of(7, 0x80)), { isCritical: true }),
      extension(Oid.extendedKeyUsage, sequence(oid(Oid.serverAuth))),
      extension(Oid.authorityKeyId, sequence(der(0x80, this.keys.id))),
    ]);
    return { key: privateKey.export({ type: "pkcs8", format: "pem" }).toString(), cert };
  }

  private sign(subject: Buffer, spki: Buffer, days: number, extensions: Buffer[]): string {
    const signed = sequence(
      der(0xa0, der(Tag.integer, Buffer.of(2))),
      der(Tag.integer, Buffer.of(1), randomBytes(15)),
      ALGORITHM,
      this.name,
      sequence(daysFromNow(-2), daysFromNow(days)),
      subject,
      spki,
      der(0xa3, sequence(...extensions)),
    );
    return toPem(
      sequence(signed, ALGORITHM, der(Tag.bits, Buffer.of(0), sign("sha256", signed, this.keys.privateKey))),
    );
  }
}
