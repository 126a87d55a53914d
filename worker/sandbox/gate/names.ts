import { createSocket } from "node:dgram";
import { once } from "node:events";
import { isLoopbackHost, normaliseHost, WORKER_HOST } from "@/lib/domain/network/addresses";
import { RESOLVER_ADDRESS, WORKER_HOST_ADDRESS } from "./environment";

const DNS_PORT = 53;
const HEADER_BYTES = 12;
const TYPE_A = 1;
const Code = { ok: 0, serverFailure: 2, noSuchName: 3 } as const;
/** 198.18.0.0/15 is set aside for benchmarks (RFC 2544), and so is no real host's. Its second half is used. */
const PREFIX = "198.19";
const MAX_NAMES = 250 * 250;

/** The name and type that a query asks about, and where its question ends (RFC 1035). */
function readQuestion(query: Buffer): { name: string; type: number; end: number } | undefined {
  const labels: string[] = [];
  let at = HEADER_BYTES;
  for (let length = query[at]; length; length = query[at]) {
    if (length > 63) return undefined;
    labels.push(query.toString("latin1", at + 1, at + 1 + length));
    at += 1 + length;
  }
  const isQuery = query.length >= at + 5 && query.readUInt16BE(2) >> 11 === 0 && query.readUInt16BE(4) === 1;
  return isQuery ? { name: labels.join("."), type: query.readUInt16BE(at + 1), end: at + 5 } : undefined;
}

/**
 * The session's DNS server. It asks no other: each name gets an address that stands for it, and the gate looks the name
 * up only once a connection to that address is allowed.
 */
export class Names {
  private readonly addresses = new Map([[WORKER_HOST, WORKER_HOST_ADDRESS]]);
  private readonly names = new Map([[WORKER_HOST_ADDRESS, WORKER_HOST]]);

  async listen(): Promise<void> {
    const socket = createSocket("udp4");
    socket.on("message", (query, { address, port }) => {
      const answer = this.answer(query);
      if (answer && port > 0) socket.send(answer, port, address, () => {});
    });
    await once(socket.bind(DNS_PORT, RESOLVER_ADDRESS), "listening");
    socket.on("error", () => {}).unref();
  }

  /** The name that an address stands for, or else the host itself. */
  hostAt(host: string): string {
    return this.names.get(host) ?? host;
  }

  answer(query: Buffer): Buffer | undefined {
    const question = readQuestion(query);
    if (!question) return undefined;
    const name = question.name.endsWith(".arpa") ? undefined : normaliseHost(question.name);
    const address = name && question.type === TYPE_A ? this.addressOf(name) : undefined;
    const code = !name ? Code.noSuchName : question.type === TYPE_A && !address ? Code.serverFailure : Code.ok;
    const header = [0x84 | ((query[2] ?? 0) & 1), 0x80 | code, 0, 1, 0, address ? 1 : 0, 0, 0, 0, 0];
    const record = address
      ? [0xc0, HEADER_BYTES, 0, TYPE_A, 0, 1, 0, 0, 1, 0, 0, 4, ...address.split(".").map(Number)]
      : [];
    return Buffer.from([...query.subarray(0, 2), ...header, ...query.subarray(HEADER_BYTES, question.end), ...record]);
  }

  private addressOf(name: string): string | undefined {
    if (isLoopbackHost(name)) return "127.0.0.1";
    const { size } = this.addresses;
    if (!this.addresses.has(name) && size < MAX_NAMES) {
      const address = `${PREFIX}.${Math.floor(size / 250)}.${(size % 250) + 1}`;
      this.addresses.set(name, address);
      this.names.set(address, name);
    }
    return this.addresses.get(name);
  }
}
