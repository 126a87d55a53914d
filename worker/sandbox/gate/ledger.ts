import { WORKER_HOST } from "@/lib/domain/network/addresses";
import { type Connection, type Destination, formatDestination } from "@/lib/domain/network/connection";
import type { Wish } from "./exit";

const DNS_PORT = 53;
const MAX_BLOCKED = 200;
const MAX_LISTED = 1000;
const MAX_NAMED = 5;

function listSome(items: string[]): string {
  const distinct = [...new Set(items)];
  const more = distinct.length > MAX_NAMED ? ` and ${distinct.length - MAX_NAMED} more` : "";
  return `${distinct.slice(0, MAX_NAMED).join(", ")}${more}`;
}

export function isNameLookup({ port }: Destination): boolean {
  return port === DNS_PORT;
}

export function describeRefusal(connection: Connection): string {
  const verb = connection.outcome === "denied" ? "Caper denied the connection to" : "Caper could not connect to";
  return `${verb} ${formatDestination(connection)}. ${connection.reason}`;
}

/** Past the limit, connections that differ only in their URL become one entry. */
function merge(connections: Connection[]): Connection[] {
  const merged = new Map<string, Connection>();
  for (const connection of connections) {
    const key = [formatDestination(connection), connection.method, connection.outcome].join(" ");
    const first = merged.get(key);
    if (!first) merged.set(key, { ...connection });
    else {
      first.url = undefined;
      first.bytesSent += connection.bytesSent;
      first.bytesReceived += connection.bytesReceived;
    }
  }
  return [...merged.values()];
}

/** One command's network attempts, for its report. */
export class Ledger {
  private readonly entries: Connection[] = [];
  private readonly blocked = new Set<string>();
  private readonly remarks = new Set<string>();

  add(wish: Wish, process: string | undefined): Connection {
    const id = `n${this.entries.length + 1}`;
    const entry: Connection = {
      ...wish,
      id,
      process,
      outcome: "pending",
      bytesSent: 0,
      bytesReceived: 0,
      irreversible: false,
    };
    this.entries.push(entry);
    return entry;
  }

  addBlocked(destination: Destination, process: string | undefined): void {
    const key = `${formatDestination(destination)} ${process}`;
    if (this.blocked.has(key)) return;
    if (this.blocked.size >= MAX_BLOCKED) {
      this.remark(`Only the first ${MAX_BLOCKED} attempts to connect without the proxy are listed.`);
      return;
    }
    this.blocked.add(key);
    const entry = this.add({ ...destination, via: "direct" }, process);
    entry.outcome = "blocked";
    entry.reason = isNameLookup(destination) ? "A DNS lookup that ignored the proxy." : "It ignored the proxy.";
  }

  remark(text: string): void {
    this.remarks.add(text);
  }

  /** Of those still undecided, only the one that is being asked about. */
  list(asked?: Connection): Connection[] {
    const known = this.entries.filter((entry) => entry.outcome !== "pending" || entry === asked);
    return [...known.slice(0, MAX_LISTED).map((entry) => ({ ...entry })), ...merge(known.slice(MAX_LISTED))];
  }

  notes(): string[] {
    const refused = this.entries.filter(({ outcome }) => outcome === "denied" || outcome === "failed");
    const notes = [...new Set(refused.map(describeRefusal))].slice(0, MAX_NAMED);
    const blocked = this.entries.filter(({ outcome }) => outcome === "blocked");
    if (blocked.length) {
      const places = listSome(
        blocked.map((entry) => (isNameLookup(entry) ? "a DNS server" : formatDestination(entry))),
      );
      notes.push(
        `A program tried to reach ${places} directly, and the sandbox has no route out. Have it use the proxy in ` +
          `$HTTPS_PROXY (for Node, set NODE_USE_ENV_PROXY=1). A service on this machine is at ${WORKER_HOST}.`,
      );
    }
    if (this.entries.length > MAX_LISTED) {
      notes.push(`After the first ${MAX_LISTED}, the report adds up connections by destination.`);
    }
    return [...notes, ...this.remarks];
  }
}
