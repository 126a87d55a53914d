import type { Duplex } from "node:stream";
import type { SecureContext } from "node:tls";
import type { Access, Act } from "@/lib/domain/network/acts";
import type { Connection, Destination } from "@/lib/domain/network/connection";
import type { RefUpdate } from "@/lib/domain/network/git-push";

/** Where a client wants to go, as it names the place. */
export type Wish = Destination & Pick<Connection, "via">;

/** What the gate has read of the bytes that are about to leave. */
export interface Sending extends Pick<Connection, "method" | "url" | "opaque"> {
  access: Access;
  /** More of a request or stream, whose process has been looked at. */
  isContinued?: boolean;
  startsPush?: boolean;
  updates?: RefUpdate[];
  acts?: Act[];
  /** `content` is all that will be written, so it needs no second look on its way out. */
  isWhole?: boolean;
  /** Searched for secrets. */
  content?: readonly Buffer[];
}

export type Refusal = { outcome: "denied" | "failed"; message: string };
export type Opening = { outcome: "allowed"; stream: Duplex } | Refusal;

/** How a connection stands before its client has said anything. */
export type Approach =
  | Refusal
  /** Reading is allowed, so it is made. The stream is only there to be watched for a greeting. */
  | { outcome: "allowed"; stream: Duplex; isOpaque: boolean }
  | { outcome: "unsettled"; isOpaque: boolean };

/** One client connection's way to one destination. No method rejects. */
export interface Line {
  approach(): Promise<Approach>;
  /** From now on, talks TLS to a server of this name. False if one is connected, and the machine does not trust it. */
  secure(serverName: string, protocols?: string[]): Promise<boolean>;
  /** Gets the verdict, and connects if need be. `read` tells the same of each later write to the stream. */
  admit(sending: Sending, read?: (data: Buffer) => Sending): Promise<Opening>;
  /** For more of a request that was admitted, before any of it is written. */
  mayCarry(content: Buffer): Promise<boolean>;
  /** The stream can take another request. */
  readonly isReusable: boolean;
  /** Drops what is connected. `admit` would connect again. */
  disconnect(): void;
}

export interface Exit {
  lineTo(wish: Wish): Promise<Line>;
  /** The certificate that clients of this name are shown. */
  identityOf(serverName: string): Promise<SecureContext>;
  /** Destinations whose TLS the gate has found that it cannot stand in. */
  uninspectable: Set<string>;
  /** Tells the agent. */
  remark(text: string): void;
}
