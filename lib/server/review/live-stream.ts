import type { LiveEvents } from "@/lib/domain/review/live";
import type { Caller } from "../auth/caller";
import { watchCommands } from "../commands/events";
import { lifecycle } from "../lifecycle";
import { log } from "../log";
import { watchQueue } from "./feed";
import { announceVisit, watchPresence } from "./presence";
import { commandRevision } from "./revision";

const HEARTBEAT_MS = 15_000;
/** A sign-out, a revoked token or a disabled account ends the stream before it sends anything this much later. */
const TRUST_MS = 1000;
/** A browser this far behind is dropped, and catches up when it connects again. */
const MAX_UNREAD_EVENTS = 50;

interface LiveRequest {
  caller: Caller;
  /** The command whose page is open. */
  commandId: string | null;
  stillAllowed: () => Promise<boolean>;
}

/** Server-sent events that keep one open dashboard current. */
export function liveStream({ caller, commandId, stillAllowed }: LiveRequest): Response {
  const stops: (() => void)[] = [];
  const lastSent = new Map<string, string>();
  let outbox = Promise.resolve();
  let trustedUntil = Date.now() + TRUST_MS;
  let open = true;

  function stop(): void {
    open = false;
    for (const end of stops.splice(0)) end();
  }

  function start(controller: ReadableStreamDefaultController<Uint8Array>): void {
    function close(): void {
      if (open) controller.close();
      stop();
    }

    async function deliver(text: string): Promise<void> {
      if (Date.now() > trustedUntil) {
        if (!(await stillAllowed())) return close();
        trustedUntil = Date.now() + TRUST_MS;
      }
      if ((controller.desiredSize ?? 0) < -MAX_UNREAD_EVENTS) close();
      if (open) controller.enqueue(Buffer.from(text));
    }

    function fail(err: unknown): void {
      log.debug({ err }, "a live stream ended");
      close();
    }

    function write(text: string): void {
      outbox = outbox.then(() => deliver(text)).catch(fail);
    }

    function send<Name extends keyof LiveEvents>(name: Name, data: LiveEvents[Name]): void {
      const content = JSON.stringify({ ...data, at: undefined });
      if (lastSent.get(name) === content) return;
      lastSent.set(name, content);
      write(`event: ${name}\ndata: ${JSON.stringify(data)}\n\n`);
    }

    function sendRevision(): void {
      if (!commandId) return;
      commandRevision(commandId).then((revision) => send("command", { id: commandId, revision }), fail);
    }

    const heartbeat = setInterval(() => write(":\n\n"), HEARTBEAT_MS).unref();
    stops.push(
      () => clearInterval(heartbeat),
      watchQueue((queue) => send("queue", queue)),
      watchPresence((presence) => send("presence", presence)),
      watchCommands((event) => {
        if (lifecycle().draining) close();
        else if (event === null || event.id === commandId) sendRevision();
      }),
    );
    if (commandId)
      stops.push(announceVisit({ commandId, person: { id: caller.userId ?? caller.id, name: caller.name } }));
    sendRevision();
  }

  return new Response(new ReadableStream({ start, cancel: stop }), {
    // Compression or a proxy's buffer would hold the events back.
    headers: {
      "content-type": "text/event-stream",
      "cache-control": "no-store, no-transform",
      "x-accel-buffering": "no",
    },
  });
}
