import { type Access, actKey, isTestReset } from "@/lib/domain/network/acts";
import type { Connection } from "@/lib/domain/network/connection";
import type { Passage } from "@/worker/channel/gate-messages";
import type { CommandTraffic } from "./command-traffic";
import type { Sending, Wish } from "./exit";
import { type Intent, intentOf } from "./intent";

type Allowed = Extract<Passage, { outcome: "allowed" }>;

interface Grant {
  passage: Allowed;
  access: Access;
  /** The names of secrets, read or carried, and the keys of acts. */
  covered: Set<string>;
}

/** What the app has allowed on one connection. Whatever goes beyond that is put to the app again. */
export class Clearance {
  /** The entry that the connection's bytes count towards. */
  entry: Connection;
  private grant: Grant | undefined;
  /** No request has made the entry its own yet. */
  private isBlank = true;
  private filesOpened = 0;

  constructor(
    private readonly traffic: CommandTraffic,
    private readonly wish: Wish,
    private readonly process: string | undefined,
  ) {
    this.entry = traffic.ledger.add(wish, process);
  }

  /** Before the client has spoken. It asks nobody. */
  async tryReading(): Promise<Passage> {
    return this.ask("connect", await this.intentOf({ access: "read" }), { isTentative: true, keepsBlank: true });
  }

  /** For a connection that is yet to be made. */
  async connect(sending: Sending): Promise<Passage> {
    this.grant = undefined;
    const intent = await this.intentOf(sending);
    if (!sending.startsPush) return this.ask("connect", intent);
    const passage = await this.ask("connect", intent, { isTentative: true });
    // A reviewer is asked once, about the push, and not first about the reading that it begins with.
    if (passage.outcome !== "unsettled") return passage;
    return this.ask("connect", await this.intentOf({ ...sending, access: "write" }));
  }

  /** For a request that the agent's own tool would make. Nothing is connected. */
  async consult(sending: Sending): Promise<void> {
    await this.ask("connect", await this.intentOf(sending), { isForTool: true });
  }

  /** For a new request on a connection that is open. */
  async renew(sending: Sending): Promise<Passage> {
    const intent = await this.intentOf(sending);
    const isAudited = sending.access === "write" && sending.method !== undefined;
    if (isAudited || !this.grant || !this.covers(this.grant, intent)) return this.ask("reconsider", intent);
    if (this.isBlank) this.describe(intent);
    else if (this.traffic.ledger.isCrowded) this.entry.moreReads = (this.entry.moreReads ?? 0) + 1;
    else {
      const { outcome, reason, irreversible } = this.entry;
      Object.assign(this.describe(intent), { outcome, reason, irreversible });
    }
    return this.grant.passage;
  }

  /** For more of the same. Otherwise a command could connect first and read the secret afterwards. */
  async allows(sending: Sending): Promise<boolean> {
    const intent = await this.intentOf(sending);
    if (this.grant && this.covers(this.grant, intent)) {
      if (intent.access === "write") this.entry.access = "write";
      this.entry.opaque ??= intent.opaque;
      return true;
    }
    const { method, url, refs } = this.entry;
    return (await this.ask("reconsider", { ...intent, method, url, refs: intent.refs ?? refs })).outcome === "allowed";
  }

  private async intentOf(sending: Sending): Promise<Intent> {
    const { host, secrets } = this.traffic;
    await this.traffic.catchUp();
    const carries = secrets.carriedIn([...(sending.content ?? []), Buffer.from(this.wish.host)], this.wish);
    // psql opens its script only once it has connected.
    const hasReadMore = sending.opaque !== undefined && host.opened().size > this.filesOpened;
    if (sending.opaque) this.filesOpened = host.opened().size;
    return intentOf(
      hasReadMore ? { ...sending, isContinued: false } : sending,
      carries,
      host.processChain(this.process ?? ""),
      host,
    );
  }

  private covers({ access, covered }: Grant, intent: Intent): boolean {
    const read = this.traffic.secrets.foreignTo(this.wish, this.process);
    return (access === "write" || intent.access === "read") && needsOf(intent, read).every((need) => covered.has(need));
  }

  private describe(intent: Intent): Connection {
    if (!this.isBlank) this.entry = this.traffic.ledger.add(this.wish, this.process);
    this.isBlank = false;
    return Object.assign(this.entry, intent);
  }

  private async ask(
    call: "connect" | "reconsider",
    intent: Intent,
    { isTentative = false, isForTool = false, keepsBlank = false } = {},
  ): Promise<Passage> {
    const earlier = this.grant;
    const entry = this.describe(intent);
    const { passage, secrets } = await this.traffic.ask(call, entry, {
      isTentative,
      isForTool,
      addresses: earlier?.passage.addresses,
    });
    this.isBlank = keepsBlank || passage.outcome === "unsettled";
    if (passage.outcome !== "allowed") return passage;
    this.grant = {
      passage: { ...earlier?.passage, ...passage },
      access: passage.mayWrite ? "write" : intent.access,
      covered: new Set(needsOf(intent, secrets)),
    };
    return this.grant.passage;
  }
}

function needsOf({ carries = [], destructive = [] }: Intent, read: string[]): string[] {
  const acts = destructive.filter((act) => !isTestReset(act)).map((act) => `act ${actKey(act)}`);
  return [...read.map((name) => `read ${name}`), ...carries.map((name) => `carried ${name}`), ...acts];
}
