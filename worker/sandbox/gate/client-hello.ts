import type { Readable } from "node:stream";
import { normaliseHost } from "@/lib/domain/network/addresses";
import { readBytes } from "./read-bytes";

export interface ClientHello {
  serverName?: string;
  protocols?: string[];
}

export const TLS_HANDSHAKE = 0x16;
const Extension = { serverName: 0, protocols: 16 } as const;
/** The record's header, the message's header, the version and the random bytes. */
const FIXED_BYTES = 5 + 4 + 2 + 32;

/** RFC 8446, section 4.1.2. Undefined for anything else, or a hello that takes more than one record. */
export function parseClientHello(record: Buffer): ClientHello | undefined {
  if (record[5] !== 1) return undefined;
  const hello: ClientHello = {};
  try {
    let at = FIXED_BYTES;
    for (const lengthBytes of [1, 2, 1]) at += lengthBytes + record.readUIntBE(at, lengthBytes);
    for (at += 2; at < record.length; at += 4 + record.readUInt16BE(at + 2)) {
      const data = record.subarray(at + 4, at + 4 + record.readUInt16BE(at + 2));
      if (record.readUInt16BE(at) === Extension.serverName)
        hello.serverName = normaliseHost(data.toString("latin1", 5));
      if (record.readUInt16BE(at) !== Extension.protocols) continue;
      hello.protocols = [];
      for (let next = 2; next < data.length; next += 1 + data.readUInt8(next)) {
        hello.protocols.push(data.toString("latin1", next + 1, next + 1 + data.readUInt8(next)));
      }
    }
    return hello;
  } catch {
    return undefined;
  }
}

/** It leaves the bytes in the stream. */
export async function peekClientHello(stream: Readable): Promise<ClientHello | undefined> {
  const header = await readBytes(stream, 5);
  const record = Buffer.concat([header, await readBytes(stream, header.readUInt16BE(3))]);
  stream.unshift(record);
  return parseClientHello(record);
}
