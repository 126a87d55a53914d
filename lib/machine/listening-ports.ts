import { closeSync, openSync, readSync } from "node:fs";

const LISTENING = "0A";
const ROW = /^ *\d+: ([0-9A-F]+):([0-9A-F]{4}) \S+ (\w\w) /gm;
/** In the kernel's byte order: 127.x.x.x, also within IPv6, then ::1, and the wildcards. */
const ON_LOOPBACK = /^(?:0{16}FFFF0000)?[0-9A-F]{6}7F$|^0{24}01000000$|^0+$/;

/** Listeners come first, and the rest of the table can be long. */
function readListeners(table: string): number[] {
  const descriptor = openSync(table, "r");
  const buffer = Buffer.allocUnsafe(16 * 1024);
  let rows: RegExpExecArray[] = [];
  try {
    for (let text = ""; rows.every((row) => row[3] === LISTENING); rows = [...text.matchAll(ROW)]) {
      const length = readSync(descriptor, buffer);
      if (length === 0) break;
      text += buffer.toString("latin1", 0, length);
    }
  } finally {
    closeSync(descriptor);
  }
  const listeners = rows.filter(([, address = "", , state]) => state === LISTENING && ON_LOOPBACK.test(address));
  return listeners.map(([, , port = ""]) => Number.parseInt(port, 16));
}

/** The TCP ports that answer on this network namespace's loopback. Undefined where the system has no such table. */
export function listeningPorts(): Set<number> | undefined {
  const [ipv4, ipv6] = ["tcp", "tcp6"].map((table) => {
    try {
      return readListeners(`/proc/net/${table}`);
    } catch {
      return undefined;
    }
  });
  return ipv4 && new Set([...ipv4, ...(ipv6 ?? [])]);
}
