import type { Connection, Destination } from "@/lib/domain/network/connection";

/** What the two halves of the gate say to each other over a session's channel. */
export const GateMethod = {
  /** Answers with the `Destination[]` of registries on the worker's loopback. */
  localRegistries: "gate.localRegistries",
  /** Takes a `Question`, and answers with a `Passage` once it is decided and, if allowed, connected. */
  connect: "gate.connect",
  /** The same for a connection that is open already. */
  reconsider: "gate.reconsider",
  /** The stream of an allowed connection, named by a `ConnectionKey`. */
  tunnel: "gate.tunnel",
  /** Takes a command's id. Its questions are withdrawn by the time this answers. */
  end: "gate.end",
  /** The worker's only call: takes an `EvidenceRequest`, and answers with `Evidence`. */
  evidence: "gate.evidence",
} as const;

export interface ConnectionKey {
  commandId: string;
  connectionId: string;
}

export interface Question extends ConnectionKey, Destination, Pick<Connection, "via" | "method"> {
  workspace: string;
  /** The connection carries exactly one request, which the gate wrote itself. */
  isPlainHttp: boolean;
  secrets: string[];
  /** For `reconsider`: the addresses that were checked when it opened. */
  addresses?: string[];
}

export type Passage =
  { outcome: "allowed"; reason: string; addresses: string[] } | { outcome: "denied" | "failed"; reason: string };

export interface EvidenceRequest extends ConnectionKey {
  reason: string;
}

export interface Evidence {
  /** The effects so far, as JSON text. */
  report: string;
  secrets: string[];
}
