"use client";

import { usePathname } from "next/navigation";
import { createContext, type ReactNode, use, useEffect, useMemo, useState, useSyncExternalStore } from "react";
import type { LiveEvents, Person, Presence, QueueState } from "@/lib/domain/review/live";
import { useHoldNotifications } from "./hold-notifications";
import { followStream, followStreamInBackground, type LiveHandlers } from "./live-connection";

interface Live {
  viewerId: string;
  queue: QueueState;
  presence: Presence;
  command: LiveEvents["command"] | undefined;
  connected: boolean;
}

const LiveContext = createContext<Live | undefined>(undefined);

export function useLive(): Live {
  const live = use(LiveContext);
  if (!live) throw new Error("useLive needs a LiveProvider above it");
  return live;
}

export function useOthersLooking(commandId: string): Person[] {
  const { presence, viewerId } = useLive();
  return (presence[commandId] ?? []).filter(({ id }) => id !== viewerId);
}

function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

interface LiveProviderProps {
  viewerId: string;
  rendered: QueueState;
  children: ReactNode;
}

export function LiveProvider({ viewerId, rendered, children }: LiveProviderProps): ReactNode {
  const [streamed, setStreamed] = useState(rendered);
  const [presence, setPresence] = useState<Presence>({});
  const [command, setCommand] = useState<Live["command"]>();
  const [connected, setConnected] = useState(true);
  const commandId = /^\/commands\/([^/]+)$/.exec(usePathname())?.[1];
  const hidden = useSyncExternalStore(
    onVisibilityChange,
    () => document.hidden,
    () => false,
  );

  useEffect(() => {
    const stream = new AbortController();
    const handlers: LiveHandlers = {
      queue: setStreamed,
      presence: setPresence,
      command: setCommand,
      connected: setConnected,
      signedOut: () => location.reload(),
    };
    if (hidden) followStreamInBackground(handlers, stream.signal);
    else followStream(commandId, handlers, stream.signal);
    return () => stream.abort();
  }, [commandId, hidden]);

  const queue = streamed.at > rendered.at ? streamed : rendered;
  useHoldNotifications(queue);
  const live = useMemo(
    () => ({ viewerId, queue, presence, command, connected }),
    [viewerId, queue, presence, command, connected],
  );
  return <LiveContext value={live}>{children}</LiveContext>;
}
