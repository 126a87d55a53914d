"use client";

import { Eye, WifiOff } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { VisibleText } from "@/components/ui/visible-text";
import { useLive } from "./live";

const BANNER = "wrap-anywhere flex gap-2 border-b px-4 py-1.5 text-xs sm:px-8";
const NAMED_FOLDERS = 3;

function describeScope(folders: string[]): string {
  if (folders.includes("")) return "";
  const others = folders.length - NAMED_FOLDERS;
  return ` for ${folders.slice(0, NAMED_FOLDERS).join(", ")}${others > 0 ? ` and ${others} more` : ""}`;
}

export function Banners(): ReactNode {
  const { queue, connected } = useLive();
  return (
    <>
      {queue.observeOnly.length > 0 && (
        <p className={`${BANNER} bg-warn-soft text-warn`}>
          <Eye />
          <span>
            <strong className="font-semibold">
              Observe-only mode is on<VisibleText oneLine>{describeScope(queue.observeOnly)}</VisibleText>.
            </strong>{" "}
            Verdicts are recorded but not enforced, so harmful commands commit.{" "}
            <Link href="/policies" className="underline underline-offset-2">
              See the policy
            </Link>
          </span>
        </p>
      )}
      <div aria-live="polite">
        {!connected && (
          <p className={`${BANNER} bg-danger-soft text-danger`}>
            <WifiOff />
            Caper is not answering, so this page may be out of date. Reconnecting…
          </p>
        )}
      </div>
    </>
  );
}
