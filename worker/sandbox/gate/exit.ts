import type { Duplex } from "node:stream";
import type { Connection, Destination } from "@/lib/domain/network/connection";

export type Wish = Destination & Pick<Connection, "via" | "method" | "url">;

export type Opening = { outcome: "allowed"; stream: Duplex } | { outcome: "denied" | "failed"; message: string };

/** How a proxy protocol asks for a connection on its client's behalf. It never rejects. */
export type Exit = (wish: Wish) => Promise<Opening>;
