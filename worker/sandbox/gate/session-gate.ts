import type { Socket } from "node:net";
import { isAddress, isLoopbackHost, WORKER_HOST } from "@/lib/domain/network/addresses";
import { type Destination, formatDestination } from "@/lib/domain/network/connection";
import type { SupervisorEnd } from "@/worker/channel/calls";
import type { Evidence, EvidenceRequest } from "@/worker/channel/gate-messages";
import { Entrance } from "./entrance";
import { WORKER_HOST_ADDRESS } from "./environment";

export interface Member {
  sync(): Promise<void>;
  evidence(request: EvidenceRequest): Promise<Evidence>;
}

interface Forward {
  entrance: Entrance;
  destination: Destination;
  listening: Promise<unknown>;
  /** The commands that keep it open. Null for a registry's, which stays for the session. */
  users: Set<Member> | null;
}

const sessions = new WeakMap<SupervisorEnd, Promise<SessionGate>>();

/** What the gates of a session's commands share: its channel, and the ports that stand for the worker's loopback. */
export class SessionGate {
  private readonly members = new Map<string, Member>();
  private readonly forwards = new Map<string, Forward>();

  private constructor(private readonly localRegistries: Destination[]) {}

  static of(channel: SupervisorEnd): Promise<SessionGate> {
    const session = sessions.get(channel) ?? SessionGate.open(channel);
    sessions.set(channel, session);
    return session;
  }

  private static async open(channel: SupervisorEnd): Promise<SessionGate> {
    const session = new SessionGate(await channel.call("localRegistries", null));
    channel.handle("evidence", (request) => {
      const member = session.members.get(request.commandId);
      if (!member) throw new Error("the command has ended");
      return member.evidence(request);
    });
    // A registry on the worker's loopback appears at the same address here, so the user's configuration just works.
    for (const registry of session.localRegistries) {
      const addresses = isAddress(registry.host) ? [registry.host] : ["127.0.0.1", "::1"];
      for (const host of addresses) session.addForward({ host, port: registry.port }, registry, null);
    }
    await Promise.allSettled([...session.forwards.values()].map(({ listening }) => listening));
    void channel.closed.then(() => {
      for (const { entrance } of session.forwards.values()) entrance.close();
    });
    return session;
  }

  join(commandId: string, member: Member): void {
    this.members.set(commandId, member);
  }

  leave(commandId: string, member: Member): void {
    this.members.delete(commandId);
    for (const [key, { entrance, users }] of this.forwards) {
      entrance.forget(member);
      if (!users?.delete(member) || users.size) continue;
      entrance.close();
      this.forwards.delete(key);
    }
  }

  /** Where a destination leads outside the sandbox, or undefined if it is the session's own. */
  outside(destination: Destination): Destination | undefined {
    const { host, port } = destination;
    if (host === WORKER_HOST_ADDRESS) return { host: WORKER_HOST, port };
    if (!isLoopbackHost(host)) return destination;
    return this.forwards.get(formatDestination({ host: isAddress(host) ? host : "127.0.0.1", port }))?.destination;
  }

  /** Prepares for a connection to a loopback address, if it stands for the worker's. Rejects if the port is taken. */
  async expect(local: Destination, member: Member, admit: (socket: Socket, to: Destination) => void): Promise<void> {
    if (local.host === WORKER_HOST_ADDRESS) this.addForward(local, { host: WORKER_HOST, port: local.port }, new Set());
    const forward = this.forwards.get(formatDestination(local));
    if (!forward) return;
    forward.users?.add(member);
    forward.entrance.expect(member, (socket) => admit(socket, forward.destination));
    await forward.listening;
  }

  private addForward(local: Destination, destination: Destination, users: Forward["users"]): void {
    const key = formatDestination(local);
    if (this.forwards.has(key)) return;
    const entrance = new Entrance(() => Promise.all([...this.members.values()].map((member) => member.sync())));
    const listening = entrance.listen(local.host, local.port);
    this.forwards.set(key, { entrance, destination, listening, users });
    listening.catch(() => this.forwards.delete(key));
  }
}
