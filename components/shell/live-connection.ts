import type { LiveEvents } from "@/lib/domain/review/live";

const RETRY_MS = 2000;

export type LiveHandlers = { [Name in keyof LiveEvents]: (data: LiveEvents[Name]) => void } & {
  connected: (connected: boolean) => void;
  signedOut: () => void;
};

/** Follows the live stream until the signal aborts, and connects again whenever it is lost. */
export function followStream(commandId: string | undefined, handlers: LiveHandlers, signal: AbortSignal): void {
  if (signal.aborted) return;
  const url = commandId ? `/live?command=${encodeURIComponent(commandId)}` : "/live";
  const source = new EventSource(url);
  const close = (): void => source.close();
  signal.addEventListener("abort", close);
  for (const name of ["queue", "presence", "command"] as const) {
    source.addEventListener(name, ({ data }) => handlers[name](JSON.parse(data)));
  }
  source.onopen = () => handlers.connected(true);
  source.onerror = async () => {
    close();
    signal.removeEventListener("abort", close);
    handlers.connected(false);
    // EventSource does not say why it failed.
    const answer = await fetch("/api/v1/status", { signal }).catch(() => undefined);
    if (answer?.status === 401) handlers.signedOut();
    else setTimeout(() => followStream(commandId, handlers, signal), RETRY_MS);
  };
}

/** A browser has six connections to a host, so of all the tabs in the background only one keeps a stream. */
export function followStreamInBackground(handlers: LiveHandlers, signal: AbortSignal): void {
  const follow = (): Promise<unknown> => {
    followStream(undefined, handlers, signal);
    return new Promise((resolve) => (signal.aborted ? resolve(undefined) : signal.addEventListener("abort", resolve)));
  };
  navigator.locks?.request("caper-live", { signal }, follow).catch(() => undefined);
}
