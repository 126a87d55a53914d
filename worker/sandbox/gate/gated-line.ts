import { once } from "node:events";
import type { Duplex } from "node:stream";
import { connect as connectTls } from "node:tls";
import { messageOf } from "@/lib/domain/common/errors";
import { isAddress } from "@/lib/domain/network/addresses";
import { formatDestination } from "@/lib/domain/network/connection";
import type { Passage } from "@/worker/channel/gate-messages";
import { Clearance } from "./clearance";
import type { CommandTraffic } from "./command-traffic";
import type { Approach, Line, Opening, Refusal, Sending, Wish } from "./exit";
import { describeRefusal } from "./ledger";
import { Tunnel } from "./tunnel";

const HANDSHAKE_MS = 30_000;

/** A way out of the sandbox. All that is written to its stream has the app's word first. */
export class GatedLine implements Line {
  private readonly clearance: Clearance;
  private outside: Duplex | undefined;
  private tunnel: Tunnel | undefined;
  private tls: { serverName: string; protocols?: string[] } | undefined;
  private isSingleUse = false;
  private isCleared = false;
  private read: ((data: Buffer) => Sending) | undefined;

  constructor(
    private readonly traffic: CommandTraffic,
    wish: Wish,
    process: string | undefined,
    private readonly onUntrusted: () => void,
  ) {
    this.clearance = new Clearance(traffic, wish, process);
  }

  get isReusable(): boolean {
    return !this.isSingleUse;
  }

  async approach(): Promise<Approach> {
    const passage = await this.clearance.tryReading().catch((error: unknown) => this.unjudged(error));
    if ("message" in passage) return passage;
    if (passage.outcome === "unsettled") return { outcome: "unsettled", isOpaque: !!passage.isOpaque };
    if (passage.outcome !== "allowed") return this.refusal(passage);
    return { outcome: "allowed", stream: this.takeStream(), isOpaque: !!passage.isOpaque };
  }

  async secure(serverName: string, protocols?: string[]): Promise<boolean> {
    this.tls = { serverName, protocols };
    if (!this.outside) return true;
    const named = { access: "read", isContinued: true, content: [Buffer.from(serverName)] } as const satisfies Sending;
    if (await this.clearance.allows(named).catch(() => false)) {
      if ((await this.shakeHands(this.outside)) === undefined) return true;
      this.tls = undefined;
    }
    this.disconnect();
    return this.tls !== undefined;
  }

  async admit(sending: Sending, read?: (data: Buffer) => Sending): Promise<Opening> {
    this.read = read;
    this.isCleared = false;
    try {
      const isOpen = (): boolean => !!this.outside?.writable && !this.outside.readableEnded;
      const renewed = isOpen() ? await this.clearance.renew(sending) : undefined;
      if (renewed && renewed.outcome !== "allowed") return this.refusal(renewed);
      // A server may hang up while a person thinks.
      const refusal = isOpen() ? undefined : await this.connect(sending);
      if (refusal) return refusal;
    } catch (error) {
      return this.unjudged(error);
    }
    if (!this.outside) return this.fail("The client has gone.");
    this.isCleared = sending.isWhole === true;
    this.tunnel ??= this.guard(this.outside);
    return { outcome: "allowed", stream: this.tunnel };
  }

  mayCarry(content: Buffer): Promise<boolean> {
    return this.clearance.allows({ access: "read", isContinued: true, content: [content] }).catch(() => false);
  }

  disconnect(): void {
    (this.tunnel ?? this.outside)?.destroy();
    this.outside = undefined;
    this.tunnel = undefined;
  }

  private async connect(sending: Sending): Promise<Refusal | undefined> {
    this.disconnect();
    const content = [...(sending.content ?? []), Buffer.from(this.tls?.serverName ?? "")];
    const passage = await this.clearance.connect({ ...sending, content });
    if (passage.outcome !== "allowed") return this.refusal(passage);
    this.isSingleUse = !!passage.isSingleUse;
    const stream = this.takeStream();
    const fault = this.tls && (await this.shakeHands(stream));
    if (fault === undefined) return undefined;
    this.disconnect();
    return this.fail(
      `TLS with the server failed: ${fault}. Try again, and the client will check the server's certificate itself.`,
    );
  }

  private takeStream(): Duplex {
    this.outside = this.traffic.openStream(this.clearance.entry);
    return this.outside;
  }

  /** Gives what went wrong, if anything did. */
  private async shakeHands(socket: Duplex): Promise<string | undefined> {
    const { serverName = "", protocols } = this.tls ?? {};
    const { tlsSessions } = this.traffic;
    const server = `${serverName} ${formatDestination(this.clearance.entry)}`;
    const secured = connectTls({
      session: tlsSessions.get(server),
      socket,
      host: serverName,
      servername: isAddress(serverName) ? undefined : serverName,
      ALPNProtocols: protocols,
      secureContext: this.traffic.host.upstreamTrust(),
      rejectUnauthorized: true,
    });
    this.outside = secured.on("error", () => secured.destroy()).once("close", () => socket.destroy());
    secured.on("session", (ticket) => secured.authorized && tlsSessions.set(server, ticket));
    const timer = setTimeout(() => secured.destroy(new Error("it did not answer in time")), HANDSHAKE_MS);
    try {
      const closed = once(secured, "close").then(() => Promise.reject(new Error("it hung up")));
      await Promise.race([once(secured, "secureConnect"), closed]);
      return undefined;
    } catch (error) {
      // A connection that merely broke says nothing of the next one.
      if (secured.authorizationError || /^ERR_SSL/.test(Object(error).code)) this.onUntrusted();
      return messageOf(error);
    } finally {
      clearTimeout(timer);
    }
  }

  private guard(outside: Duplex): Tunnel {
    const { clearance } = this;
    const withTail = this.traffic.secrets.overlapping();
    const tunnel = new Tunnel(outside, {
      received: (bytes) => {
        clearance.entry.bytesReceived += bytes;
      },
      mayPass: async (data) => {
        const sending = this.read?.(data) ?? { access: "read", isContinued: true };
        const isAllowed = this.isCleared || (await clearance.allows({ ...sending, content: [withTail(data)] }));
        if (isAllowed) clearance.entry.bytesSent += data.length;
        return isAllowed;
      },
    });
    return tunnel.on("error", () => tunnel.destroy());
  }

  private refusal({ outcome }: Passage): Refusal {
    return { outcome: outcome === "failed" ? outcome : "denied", message: describeRefusal(this.clearance.entry) };
  }

  private unjudged(error: unknown): Refusal {
    return this.fail(`It could not be judged: ${messageOf(error)}.`);
  }

  private fail(reason: string): Refusal {
    Object.assign(this.clearance.entry, { outcome: "failed", reason, irreversible: false });
    return { outcome: "failed", message: describeRefusal(this.clearance.entry) };
  }
}
