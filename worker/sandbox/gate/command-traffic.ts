import type { Duplex } from "node:stream";
import type { SecureContext } from "node:tls";
import type { Connection } from "@/lib/domain/network/connection";
import { toDisplay } from "@/lib/entries/raw-path";
import type { SupervisorEnd } from "@/worker/channel/calls";
import type { Evidence, EvidenceRequest, Passage, Question } from "@/worker/channel/gate-messages";
import type { BuiltReport } from "@/worker/sandbox/report/observation";
import type { IntentSource } from "./intent";
import { Ledger } from "./ledger";
import { SecretsRead, type SecretsSource } from "./secrets-read";

export interface GateHost extends SecretsSource, IntentSource {
  commandId: string;
  channel: SupervisorEnd;
  /** The effects so far, masked, with the gate's `connections()` among them. */
  snapshot(): Promise<BuiltReport>;
  /** Resolves once every event that the observer has seen is delivered. */
  sync(): Promise<void>;
  /** Returns the function that resumes it. Pauses nest. */
  pauseTimeout(): () => void;
  /** What a server's certificate is checked against. */
  upstreamTrust(): SecureContext;
}

type GateCall = "connect" | "reconsider";
type Asking = Pick<Question, "isTentative" | "isForTool" | "addresses">;

interface Undecided {
  entry: Connection;
  /** The secrets that whoever decides has been told of. */
  secrets: string[];
  resumeTimeout?: () => void;
}

/** Takes one command's questions to the worker, and keeps account of them. */
export class CommandTraffic {
  readonly ledger = new Ledger();
  readonly secrets: SecretsRead;
  readonly streams = new Set<Duplex>();
  /** For each server, the ticket that spares the next connection a full handshake. */
  readonly tlsSessions = new Map<string, Buffer>();
  /** How many questions have had their answer. */
  answered = 0;
  private readonly undecided = new Map<string, Undecided>();
  private readonly questions = new Set<Promise<unknown>>();
  private lastRound = Promise.resolve();
  private nextRound: Promise<void> | undefined;
  private asked: Connection | undefined;
  private isUsed = false;
  private isEnded = false;

  constructor(readonly host: GateHost) {
    this.secrets = new SecretsRead(host);
  }

  connections(): Connection[] {
    return this.ledger.list(this.asked);
  }

  /** Resolves once all that the command has read until now is known. Those who ask meanwhile share the next round. */
  catchUp(): Promise<void> {
    this.nextRound ??= this.lastRound.then(() => {
      this.nextRound = undefined;
      const round = this.host.sync().then(() => this.secrets.catchUp());
      this.lastRound = round.catch(() => {});
      return round;
    });
    return this.nextRound;
  }

  /** Call it right after `catchUp`. It never rejects: what cannot be judged is denied. */
  ask(call: GateCall, entry: Connection, asking: Asking): Promise<{ passage: Passage; secrets: string[] }> {
    const question: Undecided = { entry, secrets: [] };
    entry.outcome = "pending";
    this.undecided.set(entry.id, question);
    const decided = this.put(call, question, asking)
      .catch((error: Error): Passage => ({ outcome: "denied", reason: `It could not be judged: ${error.message}.` }))
      .then((passage) => {
        if (passage.outcome !== "unsettled") {
          Object.assign(entry, { outcome: passage.outcome, reason: passage.reason });
          entry.irreversible = passage.outcome === "allowed";
        }
        question.resumeTimeout?.();
        this.answered++;
        this.undecided.delete(entry.id);
        this.questions.delete(decided);
        return { passage, secrets: question.secrets };
      });
    this.questions.add(decided);
    return decided;
  }

  /** The bytes of a connection that `connect` has just allowed. */
  openStream({ id }: Connection): Duplex {
    const stream = this.host.channel.openStream("tunnel", { commandId: this.host.commandId, connectionId: id });
    this.streams.add(stream);
    return stream.on("error", () => stream.destroy()).once("close", () => this.streams.delete(stream));
  }

  async evidence({ connectionId, reason }: EvidenceRequest): Promise<Evidence> {
    const question = this.undecided.get(connectionId);
    if (!question) throw new Error("the connection no longer waits");
    const { entry } = question;
    question.resumeTimeout ??= this.host.pauseTimeout();
    entry.reason = reason;
    this.asked = entry;
    await this.catchUp();
    question.secrets = this.secrets.foreignTo(entry, entry.process);
    return { report: JSON.stringify((await this.host.snapshot()).report), secrets: question.secrets };
  }

  /** Denies whatever is still undecided. */
  async end(): Promise<void> {
    this.isEnded = true;
    // Those that were about to be asked.
    await this.nextRound?.catch(() => {});
    if (this.isUsed) await this.host.channel.call("endTraffic", this.host.commandId).catch(() => {});
    await Promise.all(this.questions);
  }

  private async put(call: GateCall, undecided: Undecided, asking: Asking): Promise<Passage> {
    const { entry } = undecided;
    const { variables } = this.host;
    variables.see(Buffer.from(entry.host));
    variables.seeWrittenFiles();
    undecided.secrets = this.secrets.foreignTo(entry, entry.process);
    if (this.isEnded) throw new Error("the command had ended");
    this.isUsed = true;
    const carried = entry.carries ?? [];
    return this.host.channel.call(call, {
      ...asking,
      commandId: this.host.commandId,
      connectionId: entry.id,
      workspace: toDisplay(this.host.workspace),
      host: entry.host,
      port: entry.port,
      via: entry.via,
      method: entry.method,
      isPlainHttp: entry.via === "http" && !entry.opaque && !!entry.url?.startsWith("http:"),
      secrets: undecided.secrets,
      carried,
      access: entry.access ?? "write",
      acts: (entry.destructive ?? []).map(({ kind, database, isUnderTests }) => ({
        kind,
        isUnderTests,
        // A name could spell out a secret.
        database: database && !this.secrets.isIn(database) ? database : undefined,
      })),
    });
  }
}
