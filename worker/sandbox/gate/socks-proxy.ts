import type { Socket } from "node:net";
import { toDestination } from "@/lib/domain/network/urls";
import type { Exit } from "./exit";
import { approach } from "./inspect";
import { readBytes } from "./read-bytes";

export const SOCKS_VERSION = 5;
const NO_AUTHENTICATION = 0;
const NO_ACCEPTABLE_METHOD = 0xff;
const CONNECT = 1;
const AddressType = { ipv4: 1, name: 3, ipv6: 4 } as const;
const Reply = { allowed: 0, denied: 2, failed: 4, unsupportedCommand: 7, unsupportedAddress: 8 } as const;

function reply(code: number): Buffer {
  return Buffer.from([SOCKS_VERSION, code, 0, AddressType.ipv4, 0, 0, 0, 0, 0, 0]);
}

async function readCounted(socket: Socket): Promise<Buffer> {
  return readBytes(socket, (await readBytes(socket, 1)).readUInt8());
}

async function readHost(socket: Socket, type: number | undefined): Promise<string> {
  if (type === AddressType.name) return (await readCounted(socket)).toString();
  if (type === AddressType.ipv4) return (await readBytes(socket, 4)).join(".");
  if (type !== AddressType.ipv6) return "";
  return (await readBytes(socket, 16)).toString("hex").replace(/.{4}(?!$)/g, "$&:");
}

/** SOCKS5 (RFC 1928), with only its CONNECT command. */
export async function serveSocks(socket: Socket, exit: Exit): Promise<void> {
  const refuse = (answer: Buffer): void => void socket.end(answer).resume();
  await readBytes(socket, 1);
  if (!(await readCounted(socket)).includes(NO_AUTHENTICATION)) {
    return refuse(Buffer.from([SOCKS_VERSION, NO_ACCEPTABLE_METHOD]));
  }
  socket.write(Buffer.from([SOCKS_VERSION, NO_AUTHENTICATION]));

  const [, command, , addressType] = await readBytes(socket, 4);
  const host = await readHost(socket, addressType);
  const destination = toDestination(host, (await readBytes(socket, 2)).readUInt16BE());
  if (command !== CONNECT) return refuse(reply(Reply.unsupportedCommand));
  if (!destination) return refuse(reply(Reply.unsupportedAddress));

  const reached = await approach(exit, { ...destination, via: "socks" });
  if ("message" in reached) return refuse(reply(Reply[reached.outcome]));
  socket.write(reply(Reply.allowed));
  await reached.serve(socket);
}
