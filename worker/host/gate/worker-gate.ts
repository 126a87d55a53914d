import type { Duplex } from "node:stream";
import { messageOf } from "@/lib/domain/common/errors";
import { isLoopbackHost, normaliseHost } from "@/lib/domain/network/addresses";
import type { Destination } from "@/lib/domain/network/connection";
import type { ConnectionRequest, Endpoint, FinalAnswer, OpenAnswer } from "@/lib/domain/network/protocol";
import { destinationOfUrl } from "@/lib/domain/network/urls";
import { progressAnswerSchema } from "@/lib/domain/worker-protocol";
import { addressesOf, evidentAddresses, isThisMachine, resolveName } from "@/lib/machine/locate";
import { upstreamProxyFor } from "@/lib/machine/proxy/settings";
import type { WorkerEnd } from "@/worker/channel/calls";
import type { ConnectionKey, JobPortKey, Passage, Question } from "@/worker/channel/gate-messages";
import type { Progress } from "@/worker/channel/messages";
import { splice } from "@/worker/channel/splice";
import type { AgentLines } from "./agent-lines";
import { AppRulings, type Post } from "./app-rulings";
import type { Authority } from "./authority";
import { dial, type Line } from "./dial";
import { isListenedOn, JobPort } from "./job-ports";
import { machineTrust } from "./machine-trust";

export interface OpenGateOptions {
  appUrl: string;
  /** One authenticated try at `/api/v1/worker${path}`, which throws on failure. */
  post: Post;
  registries: Destination[];
  authority: Authority;
  agentLines: AgentLines;
  /** Throws for a command that is not this session's. */
  claim(commandId: string): void;
  placesOf?(commandId: string): ConnectionRequest["places"];
}

export type GateOptions = OpenGateOptions | { refuseAll: true };

const ADDRESSES_FRESH_MS = 30_000;

function endpoint({ host, port }: Destination, addresses: string[]): Endpoint {
  return { host, port, addresses, onWorker: isThisMachine(addresses) };
}

function failure(error: unknown): Passage {
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
  return { outcome: "failed", reason: `It was allowed, but: ${messageOf(cause)}.` };
}

function passageOf(answer: FinalAnswer | OpenAnswer, { addresses }: Endpoint): Passage {
  const { kind, reason, isOpaque, mayWrite } = answer;
  if (kind === "needs_report") return { outcome: "unsettled", isOpaque };
  return kind === "denied" ? { outcome: kind, reason } : { outcome: kind, reason, addresses, isOpaque, mayWrite };
}

interface Judged {
  passage: Passage;
  target: Endpoint;
  /** Why the name has no address. */
  unresolved?: unknown;
}

/** The half of the gate that has a network. It serves one session. */
class WorkerGate {
  private readonly rulingsByCommand = new Map<string, AppRulings>();
  /** Connections that are made, and whose stream the supervisor is about to open. */
  private readonly lines = new Map<string, Line>();
  private readonly portsByJob = new Map<string, Map<number, JobPort>>();
  private readonly judging = new Map<string, Promise<Judged>>();
  private readonly resolved = new Map<string, { commandId: string; addresses: string[]; at: number }>();
  private app: { endpoint: Promise<Endpoint>; at: number } | undefined;

  constructor(
    private readonly channel: WorkerEnd,
    private readonly options: OpenGateOptions,
  ) {}

  async connect(question: Question): Promise<Passage> {
    const rulings = this.rulingsOf(question);
    const { passage, target, unresolved } = await this.judgeOnce(rulings, question);
    if (passage.outcome !== "allowed" || question.isForTool) return passage;

    try {
      rulings.signal.throwIfAborted();
      if (question.via === "listen") return await this.openPort(question).then(() => passage);
      const { isPlainHttp } = question;
      const proxy = target.onWorker ? undefined : upstreamProxyFor(process.env, target, isPlainHttp);
      // Behind a proxy, outside names often resolve only there.
      if (!proxy && !target.addresses.length) return failure(unresolved ?? "the name has no address");
      const line = await dial(target, { proxy, isPlainHttp, signal: rulings.signal });
      this.lines.set(`${question.commandId} ${question.connectionId}`, line);
      return { ...passage, isSingleUse: line.rewrite !== undefined };
    } catch (error) {
      return failure(error);
    }
  }

  async reconsider(question: Question): Promise<Passage> {
    const target = endpoint(question, question.addresses ?? []);
    return passageOf(await this.askApp(this.rulingsOf(question), question, target, true), target);
  }

  /** A job's ports follow the app's answer, and close if there is none. */
  async reportProgress({ id, upload }: Progress): Promise<void> {
    this.options.claim(id);
    // Not those that are added while this report is on its way.
    const known = [...(this.portsByJob.get(id)?.values() ?? [])];
    const follow = async (opensPorts: boolean | undefined): Promise<void> => {
      if (opensPorts !== undefined) await Promise.allSettled(known.map((port) => port.setOpen(opensPorts)));
    };
    try {
      const answer = await this.options.post(`/commands/${id}/progress`, {
        ...upload,
        places: this.options.placesOf?.(id),
      });
      await follow(progressAnswerSchema.parse(answer).opensPorts);
    } catch (error) {
      await follow(false);
      throw error;
    }
  }

  async closePort({ commandId, port }: JobPortKey): Promise<void> {
    const ports = this.portsByJob.get(commandId);
    const closed = ports?.get(port)?.retire();
    ports?.delete(port);
    await closed;
  }

  carry({ commandId, connectionId }: ConnectionKey, stream: Duplex): void {
    const key = `${commandId} ${connectionId}`;
    const line = this.lines.get(key);
    this.lines.delete(key);
    if (line) splice(stream, line.socket, line.rewrite);
    else stream.destroy();
  }

  async end(commandId: string): Promise<void> {
    await this.rulingsByCommand.get(commandId)?.end();
    this.rulingsByCommand.delete(commandId);
    const ports = [...(this.portsByJob.get(commandId)?.keys() ?? [])];
    await Promise.all(ports.map((port) => this.closePort({ commandId, port })));
    this.portsByJob.delete(commandId);
    for (const [name, known] of this.resolved) if (known.commandId === commandId) this.resolved.delete(name);
  }

  close(): void {
    for (const commandId of this.rulingsByCommand.keys()) void this.end(commandId);
    for (const { socket } of this.lines.values()) socket.destroy();
  }

  /** npm opens hundreds of connections at once. The same tentative question shares the answer that is on its way. */
  private judgeOnce(rulings: AppRulings, question: Question): Promise<Judged> {
    if (!question.isTentative) return this.judge(rulings, question);
    const key = JSON.stringify({ ...question, connectionId: undefined });
    const judged = this.judging.get(key) ?? this.judge(rulings, question).finally(() => this.judging.delete(key));
    this.judging.set(key, judged);
    return judged;
  }

  private async judge(rulings: AppRulings, question: Question): Promise<Judged> {
    const known = this.resolved.get(question.host);
    const isFresh = known?.commandId === question.commandId && Date.now() - known.at < ADDRESSES_FRESH_MS;
    let target = endpoint(question, isFresh ? known.addresses : evidentAddresses(question.host));
    let unresolved: unknown;
    if (!target.addresses.length) {
      // A DNS query can carry data too, so the name is judged before it is resolved.
      const byName = await this.askApp(rulings, question, target, false);
      if (byName.kind !== "allowed") return { passage: passageOf(byName, target), target };
      try {
        target = endpoint(target, await resolveName(target.host));
        this.resolved.set(target.host, { commandId: question.commandId, addresses: target.addresses, at: Date.now() });
      } catch (error) {
        unresolved = error;
      }
    }
    return { passage: passageOf(await this.askApp(rulings, question, target, true), target), target, unresolved };
  }

  /** It opens with the job's next progress, which the supervisor sends at once. */
  private async openPort({ commandId, port }: Question): Promise<void> {
    const ports = this.portsByJob.get(commandId) ?? new Map<number, JobPort>();
    this.portsByJob.set(commandId, ports);
    if (ports.has(port)) return;
    if (await isListenedOn(port)) throw new Error("the port has been taken on the machine meanwhile");
    ports.set(port, new JobPort(port, () => this.channel.openStream("visit", { commandId, port })));
  }

  private rulingsOf({ commandId }: ConnectionKey): AppRulings {
    this.options.claim(commandId);
    const rulings = this.rulingsByCommand.get(commandId) ?? new AppRulings(commandId, this.options.post);
    this.rulingsByCommand.set(commandId, rulings);
    return rulings;
  }

  private async askApp(
    rulings: AppRulings,
    question: Question,
    target: Endpoint,
    resolved: boolean,
  ): Promise<FinalAnswer | OpenAnswer> {
    const { commandId, connectionId, workspace, via, method, secrets, carried, access, acts } = question;
    const request: ConnectionRequest = {
      workspace,
      places: this.options.placesOf?.(commandId),
      target,
      resolved,
      via,
      method,
      secrets,
      carried,
      access,
      acts,
      app: await this.locateApp(),
    };
    if (question.isTentative) return rulings.ask(request);
    return rulings.ask(request, async (reason) => {
      const evidence = await this.channel.call("evidence", { commandId, connectionId, reason });
      question.secrets = evidence.secrets;
      return evidence;
    });
  }

  private locateApp(): Promise<Endpoint> {
    if (!this.app || Date.now() - this.app.at > ADDRESSES_FRESH_MS) {
      const app = destinationOfUrl(this.options.appUrl);
      if (!app) throw new Error("the app's URL has no host");
      const located = addressesOf(app.host).then((addresses) => endpoint(app, addresses));
      this.app = { endpoint: located, at: Date.now() };
    }
    return this.app.endpoint;
  }
}

/** Call it before the session's first command. */
export function serveGate(channel: WorkerEnd, options: GateOptions): void {
  if ("refuseAll" in options) {
    const refusal: Passage = { outcome: "denied", reason: "This sandbox refuses all traffic." };
    channel.handle("gateSettings", () => ({ localRegistries: [], trust: null }));
    channel.handle("isListenedOn", () => false);
    channel.handle("noteAgentLines", () => {});
    channel.handle("findAgentLines", () => []);
    channel.handle("connect", () => refusal);
    channel.handle("endTraffic", () => {});
    return;
  }
  const gate = new WorkerGate(channel, options);
  const { registries, authority, agentLines } = options;
  channel.handle("gateSettings", () => ({
    localRegistries: registries.filter(({ host }) => isLoopbackHost(host)),
    trust: { authority: authority.certificate, ...machineTrust() },
  }));
  channel.handle("certificate", (host) => {
    if (normaliseHost(host) !== host) throw new Error("that is not a host");
    return authority.issue(host);
  });
  channel.handle("isListenedOn", isListenedOn);
  channel.handle("noteAgentLines", (hashes) => agentLines.add(hashes));
  channel.handle("findAgentLines", (hashes) => agentLines.among(hashes));
  channel.handle("progress", (progress) => gate.reportProgress(progress));
  channel.handle("closePort", (key) => gate.closePort(key));
  channel.handle("connect", (question) => gate.connect(question));
  channel.handle("reconsider", (question) => gate.reconsider(question));
  channel.handle("endTraffic", (commandId) => gate.end(commandId));
  channel.handleStream("tunnel", (key, stream) => gate.carry(key, stream));
  void channel.closed.then(() => gate.close());
}
