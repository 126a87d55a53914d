"use client";

import { useRouter } from "next/navigation";
import { useEffect } from "react";
import { useLive } from "./live";

const EVERY_MS = 5000;

/** A worker that falls silent sends no event, so its page reads again while it is on screen. */
export function AutoRefresh(): null {
  const router = useRouter();
  const { connected } = useLive();
  useEffect(() => {
    const timer = setInterval(() => connected && !document.hidden && router.refresh(), EVERY_MS);
    return () => clearInterval(timer);
  }, [router, connected]);
  return null;
}
