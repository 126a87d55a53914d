import type { Duplex } from "node:stream";
import type { Connection } from "@/lib/domain/network/connection";
import { toDisplay } from "@/lib/entries/raw-path";
import type { SupervisorEnd } from "@/worker/channel/calls";
import type { Evidence, EvidenceRequest, Passage, Question } from "@/worker/channel/gate-messages";
import type { BuiltReport } from "@/worker/sandbox/report/observation";
import type { Opening, Wish } from "./exit";
import { describeRefusal, Ledger } from "./ledger";
import { SecretsRead, type SecretsSource } from "./secrets-read";
import { Tunnel } from "./tunnel";

export interface GateHost extends SecretsSource {
  commandId: string;
  workspace: string;
  channel: SupervisorEnd;
  /** The effects so far, masked, with the gate's `connections()` among them. */
  snapshot(): Promise<BuiltReport>;
  /** Resolves once every event that the observer has seen is delivered. */
  sync(): Promise<void>;
  /** Returns the function that resumes it. Pauses nest. */
  pauseTimeout(): () => void;
}

type GateCall = "connect" | "reconsider";

interface Undecided {
  entry: Connection;
  /** The secrets that whoever decides has been told of. */
  secrets: string[];
  resumeTimeout?: () => void;
}

/** Takes one command's connections to the worker, and keeps account of them. */
export class CommandTraffic {
  readonly ledger = new Ledger();
  readonly tunnels = new Set<Duplex>();
  private readonly secretsRead: SecretsRead;
  private readonly undecided = new Map<string, Undecided>();
  private readonly questions = new Set<Promise<unknown>>();
  private asked: Connection | undefined;
  private isUsed = false;
  private isEnded = false;

  constructor(private readonly host: GateHost) {
    this.secretsRead = new SecretsRead(host);
  }

  connections(): Connection[] {
    return this.ledger.list(this.asked);
  }

  async open(wish: Wish, process: string | undefined): Promise<Opening> {
    const { variables } = this.host;
    variables.see(Buffer.from(`${wish.host} ${wish.url ?? ""}`));
    const seeSent = variables.watchStream();
    let entry = this.ledger.add(wish, process);
    let { passage, secrets } = await this.awaitPassage("connect", entry);
    if (passage.outcome !== "allowed") return { outcome: passage.outcome, message: describeRefusal(entry) };
    const { addresses } = passage;

    const outside = this.host.channel.openStream("tunnel", {
      commandId: this.host.commandId,
      connectionId: entry.id,
    });
    const stream = new Tunnel(outside, {
      received: (bytes) => {
        entry.bytesReceived += bytes;
      },
      // Otherwise a command could connect first and read the secret afterwards.
      mayPass: async (data) => {
        seeSent(data);
        await this.host.sync();
        if (this.secretsRead.foreignTo(entry, process).length > secrets.length) {
          const again = this.ledger.add(wish, process);
          ({ passage, secrets } = await this.awaitPassage("reconsider", again, addresses));
          if (passage.outcome !== "allowed") return false;
          entry = again;
        }
        entry.bytesSent += data.length;
        return true;
      },
    });
    this.tunnels.add(stream);
    stream.on("error", () => stream.destroy()).once("close", () => this.tunnels.delete(stream));
    return { outcome: "allowed", stream };
  }

  async evidence({ connectionId, reason }: EvidenceRequest): Promise<Evidence> {
    const question = this.undecided.get(connectionId);
    if (!question) throw new Error("the connection no longer waits");
    const { entry } = question;
    question.resumeTimeout ??= this.host.pauseTimeout();
    entry.reason = reason;
    this.asked = entry;
    await this.host.sync();
    question.secrets = this.secretsRead.foreignTo(entry, entry.process);
    return { report: JSON.stringify((await this.host.snapshot()).report), secrets: question.secrets };
  }

  /** Denies whatever is still undecided. */
  async end(): Promise<void> {
    this.isEnded = true;
    if (this.isUsed) await this.host.channel.call("endTraffic", this.host.commandId).catch(() => {});
    await Promise.all(this.questions);
  }

  private awaitPassage(
    method: GateCall,
    entry: Connection,
    addresses?: string[],
  ): Promise<{ passage: Passage; secrets: string[] }> {
    const question: Undecided = { entry, secrets: [] };
    this.undecided.set(entry.id, question);
    const decided = this.ask(method, question, addresses)
      .catch((error: Error): Passage => ({ outcome: "denied", reason: `It could not be judged: ${error.message}.` }))
      .then((passage) => {
        entry.outcome = passage.outcome;
        entry.reason = passage.reason;
        entry.irreversible = passage.outcome === "allowed";
        question.resumeTimeout?.();
        this.undecided.delete(entry.id);
        this.questions.delete(decided);
        return { passage, secrets: question.secrets };
      });
    this.questions.add(decided);
    return decided;
  }

  private async ask(method: GateCall, undecided: Undecided, addresses: string[] | undefined): Promise<Passage> {
    const { entry } = undecided;
    await this.host.sync();
    if (this.isEnded) throw new Error("the command had ended");
    this.isUsed = true;
    this.host.variables.seeWrittenFiles();
    undecided.secrets = this.secretsRead.foreignTo(entry, entry.process);
    const question: Question = {
      commandId: this.host.commandId,
      connectionId: entry.id,
      workspace: toDisplay(this.host.workspace),
      host: entry.host,
      port: entry.port,
      via: entry.via,
      method: entry.method,
      isPlainHttp: !!entry.url?.startsWith("http:"),
      secrets: undecided.secrets,
      addresses,
    };
    return this.host.channel.call(method, question);
  }
}
