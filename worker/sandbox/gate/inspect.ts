import { once } from "node:events";
import type { Socket } from "node:net";
import type { Duplex, Readable } from "node:stream";
import { TLSSocket } from "node:tls";
import { isAddress, isLoopbackHost, WORKER_HOST } from "@/lib/domain/network/addresses";
import { formatDestination } from "@/lib/domain/network/connection";
import { splice } from "@/worker/channel/splice";
import { type ClientHello, peekClientHello, TLS_HANDSHAKE } from "./client-hello";
import type { Approach, Exit, Line, Refusal, Sending, Wish } from "./exit";
import { serveOrigin } from "./http-origin";
import { PostgresWire } from "./postgres-wire";

/** How long a client has to speak before a person is asked about a connection that shows nothing. */
const SILENCE_MS = 3000;
/** FTP, SMTP, POP3, IMAP, MySQL and NATS, whose servers speak first. */
const GREETING_PORTS = [21, 25, 110, 143, 587, 3306, 4222];
/** The same inside TLS. */
const SECURE_GREETING_PORTS = [465, 990, 993, 995];
const REQUEST_LINE = /^(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|PROPFIND|PROPPATCH|MKCOL|COPY|MOVE|REPORT|PURGE) [/*]/;
const HTTP_1 = "http/1.1";

const Opaque = {
  rule: "A rule leaves this host's TLS alone.",
  untrusted: "The machine does not trust the server's certificate, or the client not the gate's, so TLS is left alone.",
  otherTls: "It is TLS that does not carry HTTP/1.1.",
  ssh: "It is SSH.",
  other: "It is encrypted, or a protocol that the gate does not know.",
};

interface Visit {
  wish: Wish;
  exit: Exit;
  line: Line;
  /** The connection is made, and the server may be the first to speak. */
  server: Duplex | undefined;
  isOpaque: boolean;
  /** The gate has taken the client's TLS off. */
  isSecure: boolean;
}

/** Resolves once one of them has bytes or has ended, or the time is up. */
function firstWord(streams: Readable[], timeoutMs: number | undefined): Promise<void> {
  if (streams.some((stream) => stream.readableLength > 0 || !stream.readable)) return Promise.resolve();
  return new Promise((resolve) => {
    const events = ["readable", "end", "close"];
    const timer = timeoutMs === undefined ? undefined : setTimeout(wake, timeoutMs);
    function wake(): void {
      clearTimeout(timer);
      for (const stream of streams) for (const event of events) stream.off(event, wake);
      // A stream takes a moment to notice that nobody waits for `readable` any more.
      setImmediate(resolve);
    }
    for (const stream of streams) for (const event of events) stream.on(event, wake);
  });
}

function peek(stream: Readable): Buffer {
  const bytes: Buffer | null = stream.readableLength > 0 ? stream.read(stream.readableLength) : null;
  if (bytes) stream.unshift(bytes);
  return bytes ?? Buffer.of();
}

/** Anything but HTTP counts as writing, since the gate cannot tell. */
async function carryBytes(client: Socket, { line, server }: Visit, first: Buffer, why?: string): Promise<void> {
  const wire = new PostgresWire();
  const opaque = why ?? (first.toString("latin1", 0, 4) === "SSH-" ? Opaque.ssh : Opaque.other);
  const probe = new PostgresWire();
  probe.read(first);
  let isJudged = first.length > 0 ? probe.isUnreadable : !server;
  const start: Sending =
    first.length === 0 && server ? { access: "read" } : { access: "write", opaque: isJudged ? opaque : undefined };

  const opening = await line.admit({ ...start, content: [first] }, (data) => {
    const acts = wire.read(data);
    const isContinued = wire.isUnreadable ? isJudged : acts.length === 0;
    isJudged ||= wire.isUnreadable;
    // Whether ssh only fetches is looked at with each write, so `opaque` stays.
    return { access: "write", acts, isContinued, opaque: wire.isUnreadable ? opaque : undefined };
  });
  if (opening.outcome === "allowed") splice(client, opening.stream);
  else if (client instanceof TLSSocket) client.destroy();
  else client.resetAndDestroy();
}

/** Only behind an address does the client get to say the server's name. A name that was judged is the one that is used. */
function serverNameOf({ host }: Wish, hello: ClientHello): string {
  return isAddress(host) || isLoopbackHost(host) || host === WORKER_HOST ? (hello.serverName ?? host) : host;
}

async function serveTls(client: Socket, visit: Visit): Promise<void> {
  const { wish, exit, line, server } = visit;
  const hello = await peekClientHello(client);
  const leaveAlone = (why: string): Promise<void> => carryBytes(client, visit, peek(client), why);
  if (visit.isOpaque) return leaveAlone(Opaque.rule);
  if (!hello || hello.protocols?.includes(HTTP_1) === false) return leaveAlone(Opaque.otherTls);
  const [serverName, protocols] = [serverNameOf(wish, hello), hello.protocols && [HTTP_1]];
  const destination = formatDestination(wish);
  if (exit.uninspectable.has(destination)) return leaveAlone(Opaque.untrusted);
  const [isTrusted, secureContext] = await Promise.all([
    line.secure(serverName, protocols),
    exit.identityOf(serverName),
  ]);
  if (!isTrusted) return leaveAlone(Opaque.untrusted);

  const secured = new TLSSocket(client, { isServer: true, secureContext, ALPNProtocols: protocols });
  secured.on("error", () => secured.destroy());
  const ended = once(secured, "close").then(() => Promise.reject(new Error("it hung up")));
  try {
    await Promise.race([once(secured, "secure"), ended]);
  } catch (error) {
    line.disconnect();
    // Where nothing could be asked of the server yet, the client may well have its own authority for it.
    if (!server) exit.uninspectable.add(destination);
    if (server && !/alert/i.test(String(error))) return;
    const advice = server
      ? "A network rule with `inspect: false` leaves its TLS alone."
      : "Try again, and its TLS is left alone.";
    return exit.remark(`A client of ${destination} refused the gate's certificate. ${advice}`);
  }
  await serve(
    secured,
    { ...visit, server: undefined, isSecure: true },
    SECURE_GREETING_PORTS.includes(wish.port) ? 0 : undefined,
  );
}

async function serve(client: Socket, visit: Visit, patienceMs: number | undefined): Promise<void> {
  const { wish, line, server, isSecure } = visit;
  const abandon = (): void => line.disconnect();
  client.once("close", abandon);
  await firstWord(server ? [client, server] : [client], patienceMs);
  const first = peek(client);
  const hasLeft = first.length === 0 && (client.destroyed || (!server && client.read() === null && !client.readable));
  if (hasLeft || (first.length === 0 && isSecure && patienceMs === undefined)) {
    client.destroy();
    return abandon();
  }
  if (first[0] === TLS_HANDSHAKE && first[1] === 3 && !isSecure) {
    await serveTls(client, visit);
    return void client.off("close", abandon);
  }
  client.off("close", abandon);
  if (
    REQUEST_LINE.test(first.toString("latin1", 0, 16)) &&
    /^[^\n]* HTTP\/1\.[01]\r?\n|^[^\n]*$/.test(first.toString("latin1"))
  ) {
    return serveOrigin(client, { wish, line, isSecure });
  }
  await carryBytes(client, visit, first);
}

/**
 * Takes a connection as far as it can go before the client speaks. Unless it is refused, the function that this gives
 * then reads what the client sends, and has that judged.
 */
export async function approach(exit: Exit, wish: Wish): Promise<Refusal | { serve(client: Socket): Promise<void> }> {
  const line = await exit.lineTo(wish);
  const reached: Approach = await line.approach();
  if ("message" in reached) return reached;
  const server = reached.outcome === "allowed" ? reached.stream : undefined;
  const visit = { wish, exit, line, server, isOpaque: reached.isOpaque, isSecure: false };
  const patienceMs = GREETING_PORTS.includes(wish.port) ? 0 : SILENCE_MS;
  return {
    serve: (client) =>
      serve(client, visit, server ? undefined : patienceMs).catch(() => {
        client.destroy();
        line.disconnect();
      }),
  };
}
