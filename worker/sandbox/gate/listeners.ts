import { connect, isIP, type LookupFunction } from "node:net";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { WORKER_HOST } from "@/lib/domain/network/addresses";
import { listeningPorts } from "@/lib/machine/listening-ports";
import { splice } from "@/worker/channel/splice";
import { Clearance } from "./clearance";
import type { CommandTraffic } from "./command-traffic";
import { Tunnel } from "./tunnel";

const MAX_OPENED = 32;
const CHECK_INTERVAL_MS = 500;
const VERDICT_WAIT_MS = 1000;
const WILDCARDS: Record<string, string> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

interface Opened {
  /** All that the job has listened at. A server may try a port at one address, and then take it at another. */
  addresses: Set<string>;
  clearance: Clearance;
  verdict: Promise<unknown>;
  /** One question at a time, however many visitors there are. */
  turn: Promise<boolean>;
  /** How many checks in a row have found nothing listening. */
  misses: number;
}

/** The ports that a command listens on. A job's are opened on the worker's machine too. */
export class Listeners {
  readonly ports = new Set<number>();
  private readonly opened = new Map<number, Opened>();
  private checker: NodeJS.Timeout | undefined;

  constructor(
    private readonly traffic: CommandTraffic,
    private readonly isJob: boolean,
  ) {}

  get hasOpened(): boolean {
    return this.opened.size > 0;
  }

  /** False if the port is taken on the machine. The command waits meanwhile, so this does not wait for the verdict. */
  async add(address: string, port: number, process: string | undefined, isSessions: boolean): Promise<boolean> {
    const { host, ledger } = this.traffic;
    const known = this.opened.get(port);
    const reachable = WILDCARDS[address] ?? address;
    if (known) Object.assign(known, { misses: 0, addresses: new Set([reachable, ...known.addresses]) });
    const isNew = this.isJob && !known && (!isSessions || this.ports.has(port));
    if (isNew && (await host.channel.call("isListenedOn", port))) return false;
    this.ports.add(port);
    if (!isNew) return true;
    if (this.opened.size >= MAX_OPENED) {
      ledger.remark(`Only ${MAX_OPENED} of a job's ports are open on the machine at a time.`);
      return true;
    }
    const clearance = new Clearance(this.traffic, { host: WORKER_HOST, port, via: "listen" }, process);
    const turn = clearance.connect({ access: "read" }).then(
      ({ outcome }) => outcome === "allowed",
      () => false,
    );
    this.opened.set(port, { addresses: new Set([reachable]), clearance, verdict: turn, turn, misses: 0 });
    this.checker ??= setInterval(() => this.closeUnused(), CHECK_INTERVAL_MS);
    return true;
  }

  /** So that a port is open by the time that the output which names it is released. */
  async settled(): Promise<void> {
    if (!this.hasOpened) return;
    const verdicts = Promise.all([...this.opened.values()].map(({ verdict }) => verdict));
    await Promise.race([verdicts, sleep(VERDICT_WAIT_MS, undefined, { ref: false })]);
  }

  /** What the job sends to a visitor leaves the sandbox, and is watched like any other traffic. */
  visit(port: number, visitor: Duplex): void {
    const opened = this.opened.get(port);
    if (!opened) return void visitor.destroy();
    const { clearance } = opened;
    const withTail = this.traffic.secrets.overlapping();
    const tunnel = new Tunnel(visitor, {
      received: (bytes) => {
        clearance.entry.bytesReceived += bytes;
      },
      mayPass: async (data) => {
        const sending = { access: "read", isContinued: true, content: [withTail(data)] } as const;
        opened.turn = opened.turn.then((isOpen) => isOpen && clearance.allows(sending)).catch(() => false);
        const isAllowed = await opened.turn;
        if (isAllowed) clearance.entry.bytesSent += data.length;
        else this.closeOnMachine(port);
        return isAllowed;
      },
    });
    const found = [...opened.addresses].map((address) => ({ address, family: isIP(address) }));
    const lookup: LookupFunction = (_name, _options, done) => setImmediate(done, null, found);
    splice(connect({ host: "job", port, lookup, autoSelectFamily: true, allowHalfOpen: true, noDelay: true }), tunnel);
  }

  close(): void {
    clearInterval(this.checker);
  }

  private closeUnused(): void {
    const listening = listeningPorts();
    for (const [port, opened] of this.opened) {
      opened.misses = !listening || listening.has(port) ? 0 : opened.misses + 1;
      if (opened.misses < 2) continue;
      this.opened.delete(port);
      this.closeOnMachine(port);
      void opened.verdict.then(() => this.opened.has(port) || this.closeOnMachine(port));
    }
  }

  private closeOnMachine(port: number): void {
    const { channel, commandId } = this.traffic.host;
    channel.call("closePort", { commandId, port }).catch(() => {});
  }
}
