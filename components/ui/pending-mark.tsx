"use client";

import { useLinkStatus } from "next/link";
import type { ReactNode } from "react";

export function LoadingBar(): ReactNode {
  return <span aria-hidden className="fixed inset-x-0 top-0 z-40 h-0.5 origin-left animate-loading bg-accent" />;
}

/** Inside a link: a bar across the top of the window while that link's page loads. */
export function PendingMark(): ReactNode {
  return useLinkStatus().pending && <LoadingBar />;
}
