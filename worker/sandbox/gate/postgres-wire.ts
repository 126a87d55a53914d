import type { Act } from "@/lib/domain/network/acts";
import { actsOfSql } from "@/lib/domain/network/sql";

const PROTOCOL_MAJOR = 3;
/** In place of a version: the client asks for TLS or GSSAPI, or cancels a query. */
const REQUEST_MAJOR = 1234;
const MAX_STARTUP_BYTES = 10_000;
const MAX_STATEMENT_BYTES = 16 * 1024 * 1024;
const [QUERY, PARSE] = [0x51, 0x50];

/** Follows what a PostgreSQL client sends ("Message Formats" in its manual), until it turns out to be something else. */
export class PostgresWire {
  /** It is not PostgreSQL, or is encrypted from here on. */
  isUnreadable = false;
  private isStarted = false;
  private database: string | undefined;
  private pending: Buffer = Buffer.of();
  private skipped = 0;

  /** The acts of the statements that these bytes complete. A server runs none before it has all of it. */
  read(data: Buffer): Act[] {
    if (this.isUnreadable) return [];
    const passed = Math.min(this.skipped, data.length);
    this.skipped -= passed;
    this.pending = Buffer.concat([this.pending, data.subarray(passed)]);
    const acts: Act[] = [];
    for (let size = 1; size > 0 && this.pending.length > 0; this.pending = this.pending.subarray(size)) {
      size = this.isStarted ? this.readMessage(acts) : this.readStartup();
    }
    return acts;
  }

  /** Each gives the size of the message that it took, or 0. */
  private readStartup(): number {
    const { pending } = this;
    if (pending.length < 8) {
      this.isUnreadable = pending.subarray(0, 2).some((byte) => byte !== 0);
      return 0;
    }
    const [size, major] = [pending.readUInt32BE(0), pending.readUInt16BE(4)];
    this.isUnreadable = size < 8 || size > MAX_STARTUP_BYTES || (major !== PROTOCOL_MAJOR && major !== REQUEST_MAJOR);
    if (this.isUnreadable || pending.length < size) return 0;
    const fields = pending.toString("utf8", 8, size).split("\0");
    const field = (name: string): string | undefined =>
      fields.findLast((_, index) => index % 2 === 1 && fields[index - 1] === name);
    this.database = field("database") || field("user");
    this.isStarted = major === PROTOCOL_MAJOR;
    return size;
  }

  private readMessage(acts: Act[]): number {
    const { pending } = this;
    if (pending.length < 5) return 0;
    const size = 1 + pending.readUInt32BE(1);
    const isStatement = pending[0] === QUERY || pending[0] === PARSE;
    if (!isStatement || size > MAX_STATEMENT_BYTES) {
      if (isStatement) acts.push({ kind: "drop", subject: "a statement too long to read", database: this.database });
      this.skipped = Math.max(0, size - pending.length);
      return size;
    }
    if (pending.length < size) return 0;
    const text = pending.toString("utf8", 5, size).split("\0")[pending[0] === QUERY ? 0 : 1] ?? "";
    acts.push(...actsOfSql(text, this.database));
    return size;
  }
}
