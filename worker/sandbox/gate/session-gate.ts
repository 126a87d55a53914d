import type { Duplex } from "node:stream";
import { createSecureContext, type SecureContext } from "node:tls";
import { isLoopbackHost, WORKER_HOST } from "@/lib/domain/network/addresses";
import type { Destination } from "@/lib/domain/network/connection";
import type { SupervisorEnd } from "@/worker/channel/calls";
import type { Evidence, EvidenceRequest, GateSettings } from "@/worker/channel/gate-messages";
import { Names } from "./names";

export interface Member {
  evidence(request: EvidenceRequest): Promise<Evidence>;
  /** Whether the command has listened on this port. */
  owns(port: number): boolean;
  visit(port: number, visitor: Duplex): void;
}

const MAX_IDENTITIES = 500;
const USUAL_LOOPBACK = /^(?:127\.0\.0\.1|0\.0\.0\.0|::1?|(?:.+\.)?localhost)$/;
const sessions = new WeakMap<SupervisorEnd, Promise<SessionGate>>();

/** What the gates of a session's commands share: its channel, its names, its ports and its certificates. */
export class SessionGate {
  readonly names = new Names();
  readonly members = new Map<string, Member>();
  readonly uninspectable = new Set<string>();
  private readonly identities = new Map<string, Promise<SecureContext>>();

  private constructor(
    private readonly channel: SupervisorEnd,
    readonly settings: GateSettings,
  ) {}

  static of(channel: SupervisorEnd): Promise<SessionGate> {
    const session = sessions.get(channel) ?? SessionGate.open(channel);
    sessions.set(channel, session);
    return session;
  }

  private static async open(channel: SupervisorEnd): Promise<SessionGate> {
    const session = new SessionGate(channel, await channel.call("gateSettings", null));
    channel.handle("evidence", (request) => {
      const member = session.members.get(request.commandId);
      if (!member) throw new Error("the command has ended");
      return member.evidence(request);
    });
    channel.handleStream("visit", ({ commandId, port }, visitor) => {
      const member = session.members.get(commandId);
      if (member) member.visit(port, visitor);
      else visitor.destroy();
    });
    await session.names.listen();
    return session;
  }

  owns(port: number): boolean {
    return [...this.members.values()].some((member) => member.owns(port));
  }

  /** Where a destination leads outside the sandbox, or undefined if it stays within the session. */
  async outside({ host, port }: Destination): Promise<Destination | undefined> {
    if (!isLoopbackHost(host)) return { host, port };
    if (this.owns(port)) return undefined;
    const registry = this.settings.localRegistries.find((local) => local.port === port);
    if (registry) return registry;
    if (!(await this.channel.call("isListenedOn", port))) return undefined;
    return { host: USUAL_LOOPBACK.test(host) ? WORKER_HOST : host, port };
  }

  identityOf(serverName: string): Promise<SecureContext> {
    if (this.identities.size >= MAX_IDENTITIES) this.identities.clear();
    const identity =
      this.identities.get(serverName) ?? this.channel.call("certificate", serverName).then(createSecureContext);
    this.identities.set(serverName, identity);
    return identity;
  }
}
