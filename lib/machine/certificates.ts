import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";

/** Each names a file of trusted certificates for some family of clients. */
export const CERTIFICATE_VARIABLE =
  /^(SSL_CERT_FILE|NIX_SSL_CERT_FILE|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL|AWS)_CA_BUNDLE|GIT_SSL_CAINFO|PIP_CERT|CARGO_HTTP_CAINFO|npm_config_cafile|DENO_CERT|HTTPLIB2_CA_CERTS|CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE|BUNDLE_SSL_CA_CERT)$/i;

/** Where Debian, Fedora, SUSE and Alpine keep the system's. */
export const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/var/lib/ca-certificates/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

const MAX_FILE_BYTES = 8 * 1024 * 1024;
const PEM = /-----BEGIN CERTIFICATE-----([\w+/=\s]+)-----END CERTIFICATE-----/g;
const LONG_SEQUENCE = Buffer.of(0x30, 0x82);

export function toPem(der: Buffer): string {
  return `-----BEGIN CERTIFICATE-----\n${der.toString("base64").replace(/.{1,64}/g, "$&\n")}-----END CERTIFICATE-----\n`;
}

function decode(text: string): Buffer[] {
  return [...text.matchAll(PEM)].map(([, base64 = ""]) => Buffer.from(base64, "base64"));
}

function readSmallFile(path: string): Buffer {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(path) : Buffer.of();
  } catch {
    return Buffer.of();
  }
}

/** The certificates in a PEM file and nothing else of it, each in one spelling. None if it cannot be read. */
export function readCertificates(path: string): string[] {
  return decode(readSmallFile(path).toString("latin1")).map(toPem);
}

/** Java's own stores, JKS or PKCS #12 without a password, hold each certificate as plain DER. */
export function readJavaStore(path: string): string[] {
  const store = readSmallFile(path);
  const found: string[] = [];
  const isSequence = (at: number): boolean => at + 4 <= store.length && store.readUInt16BE(at) === 0x3082;
  const after = (at: number): number => at + 4 + store.readUInt16BE(at + 2);
  for (let at = store.indexOf(LONG_SEQUENCE); at >= 0; at = store.indexOf(LONG_SEQUENCE, at + 1)) {
    if (!isSequence(at) || !isSequence(at + 4) || after(at) > store.length) continue;
    // The signed part, then the algorithm, then the signature's bits.
    const algorithm = after(at + 4);
    const signature = algorithm + 2 + (store[algorithm + 1] ?? 0);
    if (store[algorithm] === 0x30 && store[signature] === 3 && signature < after(at)) {
      found.push(toPem(store.subarray(at, after(at))));
    }
  }
  return found;
}

/** A JKS store of trusted certificates, which every Java reads, with the password that Java gives its own. */
export function toJavaStore(pem: string): Buffer {
  const integer = (value: number): Buffer => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const text = (value: string): Buffer => Buffer.concat([Buffer.of(0, value.length), Buffer.from(value)]);
  const entries = decode(pem).map((der, index) =>
    Buffer.concat([integer(2), text(`root${index}`), Buffer.alloc(8), text("X.509"), integer(der.length), der]),
  );
  const body = Buffer.concat([integer(0xfeedfeed), integer(2), integer(entries.length), ...entries]);
  const password = Buffer.from("changeit", "utf16le").swap16();
  return Buffer.concat([body, createHash("sha1").update(password).update("Mighty Aphrodite").update(body).digest()]);
}
