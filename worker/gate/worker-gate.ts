import type { Duplex } from "node:stream";
import { messageOf } from "@/lib/domain/common/errors";
import { isLoopbackHost } from "@/lib/domain/network/addresses";
import type { Destination } from "@/lib/domain/network/connection";
import type { ConnectionRequest, Endpoint, FinalAnswer } from "@/lib/domain/network/protocol";
import { destinationOfUrl } from "@/lib/domain/network/urls";
import { addressesOf, evidentAddresses, isThisMachine, resolveName } from "@/lib/host/locate";
import type { Channel } from "@/worker/channel/channel";
import { AppJudge, type Post } from "./app-judge";
import { dial, type Line } from "./dial";
import { type ConnectionKey, type Evidence, GateMethod, type Passage, type Question } from "./messages";
import { splice } from "./splice";
import { upstreamProxyFor } from "./upstream-proxy";

export interface OpenGateOptions {
  appUrl: string;
  /** One authenticated try at `/api/v1/worker${path}`, which throws on failure. */
  post: Post;
  registries: Destination[];
}

export type GateOptions = OpenGateOptions | { refuseAll: true };

const APP_ADDRESSES_FRESH_MS = 30_000;

function endpoint({ host, port }: Destination, addresses: string[]): Endpoint {
  return { host, port, addresses, onWorker: isThisMachine(addresses) };
}

function failure(error: unknown): Passage {
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
  return { outcome: "failed", reason: `It was allowed, but: ${messageOf(cause)}.` };
}

/** The half of the gate that has a network. It serves one session. */
class WorkerGate {
  private readonly judges = new Map<string, AppJudge>();
  /** Connections that are made, and whose stream the supervisor is about to open. */
  private readonly lines = new Map<string, Line>();
  private app: { endpoint: Promise<Endpoint>; at: number } | undefined;

  constructor(
    private readonly channel: Channel,
    private readonly options: OpenGateOptions,
  ) {}

  async connect(question: Question): Promise<Passage> {
    const judge = this.judgeOf(question);
    let target = endpoint(question, evidentAddresses(question.host));
    let unresolved: unknown;
    if (!target.addresses.length) {
      // A DNS query can carry data too, so the name is judged before it is resolved.
      const byName = await this.judge(judge, question, target, false);
      if (byName.kind === "denied") return { outcome: "denied", reason: byName.reason };
      try {
        target = endpoint(target, await resolveName(target.host));
      } catch (error) {
        unresolved = error;
      }
    }
    const { kind, reason } = await this.judge(judge, question, target, true);
    if (kind === "denied") return { outcome: "denied", reason };

    try {
      const { isPlainHttp } = question;
      const proxy = target.onWorker ? undefined : upstreamProxyFor(process.env, target, isPlainHttp);
      // Behind a proxy, outside names often resolve only there.
      if (!proxy && !target.addresses.length) return failure(unresolved ?? "the name has no address");
      judge.signal.throwIfAborted();
      const line = await dial(target, { proxy, isPlainHttp, signal: judge.signal });
      this.lines.set(`${question.commandId} ${question.connectionId}`, line);
      return { outcome: "allowed", reason, addresses: target.addresses };
    } catch (error) {
      return failure(error);
    }
  }

  async reconsider(question: Question): Promise<Passage> {
    const target = endpoint(question, question.addresses ?? []);
    const { kind, reason } = await this.judge(this.judgeOf(question), question, target, true);
    return { outcome: kind, reason, addresses: target.addresses };
  }

  carry({ commandId, connectionId }: ConnectionKey, stream: Duplex): void {
    const key = `${commandId} ${connectionId}`;
    const line = this.lines.get(key);
    this.lines.delete(key);
    if (line) splice(stream, line.socket, line.rewrite);
    else stream.destroy();
  }

  async end(commandId: string): Promise<void> {
    await this.judges.get(commandId)?.end();
    this.judges.delete(commandId);
  }

  close(): void {
    for (const commandId of this.judges.keys()) void this.end(commandId);
    for (const { socket } of this.lines.values()) socket.destroy();
  }

  private judgeOf({ commandId }: ConnectionKey): AppJudge {
    const judge = this.judges.get(commandId) ?? new AppJudge(commandId, this.options.post);
    this.judges.set(commandId, judge);
    return judge;
  }

  private async judge(judge: AppJudge, question: Question, target: Endpoint, resolved: boolean): Promise<FinalAnswer> {
    const { commandId, connectionId, workspace, via, method, secrets } = question;
    const request: ConnectionRequest = {
      workspace,
      target,
      resolved,
      via,
      method,
      secrets,
      app: await this.locateApp(),
    };
    return judge.judge(request, async (reason) => {
      const evidence = await this.channel.call<Evidence>(GateMethod.evidence, { commandId, connectionId, reason });
      question.secrets = evidence.secrets;
      return evidence;
    });
  }

  private locateApp(): Promise<Endpoint> {
    if (!this.app || Date.now() - this.app.at > APP_ADDRESSES_FRESH_MS) {
      const app = destinationOfUrl(this.options.appUrl);
      if (!app) throw new Error("the app's URL has no host");
      const located = addressesOf(app.host).then((addresses) => endpoint(app, addresses));
      this.app = { endpoint: located, at: Date.now() };
    }
    return this.app.endpoint;
  }
}

/** Call it before the session's first command. */
export function serveGate(channel: Channel, options: GateOptions): void {
  if ("refuseAll" in options) {
    const refusal: Passage = { outcome: "denied", reason: "This sandbox refuses all traffic." };
    channel.handle(GateMethod.localRegistries, () => []);
    channel.handle(GateMethod.connect, () => refusal);
    channel.handle(GateMethod.end, () => null);
    return;
  }
  const gate = new WorkerGate(channel, options);
  channel.handle(GateMethod.localRegistries, () => options.registries.filter(({ host }) => isLoopbackHost(host)));
  channel.handle(GateMethod.connect, (question: Question) => gate.connect(question));
  channel.handle(GateMethod.reconsider, (question: Question) => gate.reconsider(question));
  channel.handle(GateMethod.end, (commandId: string) => gate.end(commandId));
  channel.handleStream(GateMethod.tunnel, (key: ConnectionKey, stream) => gate.carry(key, stream));
  void channel.closed.then(() => gate.close());
}
