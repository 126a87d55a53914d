"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useEffect, useTransition } from "react";
import { Notice } from "@/components/ui/notice";

/** Loads the page again a second after each load, for as long as it is shown. */
export function KeepRefreshing(): ReactNode {
  const router = useRouter();
  const [loading, startTransition] = useTransition();
  useEffect(() => {
    const timer = loading ? undefined : setTimeout(() => startTransition(() => router.refresh()), 1000);
    return () => clearTimeout(timer);
  }, [loading, router]);
  return null;
}

export function IndexingNotice(): ReactNode {
  return (
    <Notice tone="accent" role="status">
      The newest commands are still being indexed. This page will update by itself.
      <KeepRefreshing />
    </Notice>
  );
}
