import { type Connection, type Destination, formatDestination } from "@/lib/domain/network/connection";
import type { Wish } from "./exit";

const MAX_BLOCKED = 200;
/** Past this many entries, further reads on an open connection are only counted. */
const CROWDED = 50;
const MAX_LISTED = 1000;
const MAX_NAMED = 5;

function listSome(items: string[]): string {
  const distinct = [...new Set(items)];
  const more = distinct.length > MAX_NAMED ? ` and ${distinct.length - MAX_NAMED} more` : "";
  return `${distinct.slice(0, MAX_NAMED).join(", ")}${more}`;
}

export function describeRefusal(connection: Connection): string {
  if (connection.via === "listen")
    return `Caper did not open port ${connection.port} on the machine. ${connection.reason}`;
  const verb = connection.outcome === "denied" ? "Caper denied the connection to" : "Caper could not connect to";
  return `${verb} ${formatDestination(connection)}. ${connection.reason}`;
}

/** Past the limit, connections that differ only in their URL become one entry. */
function merge(connections: Connection[]): Connection[] {
  const merged = new Map<string, Connection>();
  for (const connection of connections) {
    const key = [formatDestination(connection), connection.method, connection.outcome, connection.access].join(" ");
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

  get isCrowded(): boolean {
    return this.entries.length >= CROWDED;
  }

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
      this.remark(`Only the first ${MAX_BLOCKED} attempts to send without TCP are listed.`);
      return;
    }
    this.blocked.add(key);
    const entry = this.add({ ...destination, via: "direct" }, process);
    entry.outcome = "blocked";
    entry.reason = "The gate carries only TCP.";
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
      const places = listSome(blocked.map(formatDestination));
      notes.push(`A program tried to reach ${places} without a TCP connection, and the gate carries nothing else.`);
    }
    if (this.entries.length > MAX_LISTED) {
      notes.push(`After the first ${MAX_LISTED}, the report adds up connections by destination.`);
    }
    return [...notes, ...this.remarks];
  }
}
