import type { Duplex } from "node:stream";
import { messageOf } from "@/lib/domain/common/errors";
import { isLoopbackHost } from "@/lib/domain/network/addresses";
import type { Destination } from "@/lib/domain/network/connection";
import type { ConnectionRequest, Endpoint, FinalAnswer } from "@/lib/domain/network/protocol";
import { destinationOfUrl } from "@/lib/domain/network/urls";
import { addressesOf, evidentAddresses, isThisMachine, resolveName } from "@/lib/machine/locate";
import { upstreamProxyFor } from "@/lib/machine/proxy/settings";
import type { WorkerEnd } from "@/worker/channel/calls";
import type { ConnectionKey, Passage, Question } from "@/worker/channel/gate-messages";
import { splice } from "@/worker/channel/splice";
import { AppRulings, type Post } from "./app-rulings";
import { dial, type Line } from "./dial";

export interface OpenGateOptions {
  appUrl: string;
  /** One authenticated try at `/api/v1/worker${path}`, which throws on failure. */
  post: Post;
  registries: Destination[];
  /** Throws for a command that is not this session's. */
  claim(commandId: string): void;
  placesOf?(commandId: string): ConnectionRequest["places"];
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
  private readonly rulingsByCommand = new Map<string, AppRulings>();
  /** Connections that are made, and whose stream the supervisor is about to open. */
  private readonly lines = new Map<string, Line>();
  private app: { endpoint: Promise<Endpoint>; at: number } | undefined;

  constructor(
    private readonly channel: WorkerEnd,
    private readonly options: OpenGateOptions,
  ) {}

  async connect(question: Question): Promise<Passage> {
    const rulings = this.rulingsOf(question);
    let target = endpoint(question, evidentAddresses(question.host));
    let unresolved: unknown;
    if (!target.addresses.length) {
      // A DNS query can carry data too, so the name is judged before it is resolved.
      const byName = await this.askApp(rulings, question, target, false);
      if (byName.kind === "denied") return { outcome: "denied", reason: byName.reason };
      try {
        target = endpoint(target, await resolveName(target.host));
      } catch (error) {
        unresolved = error;
      }
    }
    const { kind, reason } = await this.askApp(rulings, question, target, true);
    if (kind === "denied") return { outcome: "denied", reason };

    try {
      const { isPlainHttp } = question;
      const proxy = target.onWorker ? undefined : upstreamProxyFor(process.env, target, isPlainHttp);
      // Behind a proxy, outside names often resolve only there.
      if (!proxy && !target.addresses.length) return failure(unresolved ?? "the name has no address");
      rulings.signal.throwIfAborted();
      const line = await dial(target, { proxy, isPlainHttp, signal: rulings.signal });
      this.lines.set(`${question.commandId} ${question.connectionId}`, line);
      return { outcome: "allowed", reason, addresses: target.addresses };
    } catch (error) {
      return failure(error);
    }
  }

  async reconsider(question: Question): Promise<Passage> {
    const target = endpoint(question, question.addresses ?? []);
    const { kind, reason } = await this.askApp(this.rulingsOf(question), question, target, true);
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
    await this.rulingsByCommand.get(commandId)?.end();
    this.rulingsByCommand.delete(commandId);
  }

  close(): void {
    for (const commandId of this.rulingsByCommand.keys()) void this.end(commandId);
    for (const { socket } of this.lines.values()) socket.destroy();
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
  ): Promise<FinalAnswer> {
    const { commandId, connectionId, workspace, via, method, secrets } = question;
    const request: ConnectionRequest = {
      workspace,
      places: this.options.placesOf?.(commandId),
      target,
      resolved,
      via,
      method,
      secrets,
      app: await this.locateApp(),
    };
    return rulings.ask(request, async (reason) => {
      const evidence = await this.channel.call("evidence", { commandId, connectionId, reason });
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
export function serveGate(channel: WorkerEnd, options: GateOptions): void {
  if ("refuseAll" in options) {
    const refusal: Passage = { outcome: "denied", reason: "This sandbox refuses all traffic." };
    channel.handle("localRegistries", () => []);
    channel.handle("connect", () => refusal);
    channel.handle("endTraffic", () => {});
    return;
  }
  const gate = new WorkerGate(channel, options);
  channel.handle("localRegistries", () => options.registries.filter(({ host }) => isLoopbackHost(host)));
  channel.handle("connect", (question) => gate.connect(question));
  channel.handle("reconsider", (question) => gate.reconsider(question));
  channel.handle("endTraffic", (commandId) => gate.end(commandId));
  channel.handleStream("tunnel", (key, stream) => gate.carry(key, stream));
  void channel.closed.then(() => gate.close());
}
