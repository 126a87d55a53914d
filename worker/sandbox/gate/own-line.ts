import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { isAddress } from "@/lib/domain/network/addresses";
import { type Destination, formatDestination } from "@/lib/domain/network/connection";
import type { Approach, Line, Opening } from "./exit";

/** A connection by way of the proxy to a port of the session itself, which needs no verdict. */
export class OwnLine implements Line {
  readonly isReusable = false;
  private socket: Socket | undefined;

  constructor(private readonly destination: Destination) {}

  async approach(): Promise<Approach> {
    const opening = await this.admit();
    return opening.outcome === "allowed" ? { ...opening, isOpaque: true } : opening;
  }

  async secure(): Promise<boolean> {
    return false;
  }

  async admit(): Promise<Opening> {
    if (this.socket?.writable) return { outcome: "allowed", stream: this.socket };
    const { host, port } = this.destination;
    const stream = connect({
      host: isAddress(host) ? host : "localhost",
      port,
      allowHalfOpen: true,
      autoSelectFamily: true,
    });
    this.socket = stream.on("error", () => stream.destroy());
    try {
      await once(stream, "connect");
      return { outcome: "allowed", stream };
    } catch {
      return { outcome: "failed", message: `Nothing listens on ${formatDestination(this.destination)}.` };
    }
  }

  async mayCarry(): Promise<boolean> {
    return true;
  }

  disconnect(): void {
    this.socket?.destroy();
  }
}
