"use client";

import type { ReactNode } from "react";
import { useShortcut } from "@/components/shell/shortcuts";
import { Button } from "@/components/ui/button";
import { KeyHint } from "@/components/ui/kbd";
import { Notice } from "@/components/ui/notice";

/** Stands above the buttons, so that neither the pointer nor the key that was ready for the last question is on it. */
export function ChangedQuestion({ connection, onLook }: { connection: boolean; onLook: () => void }): ReactNode {
  function look(): void {
    window.scrollTo({ top: 0 });
    onLook();
  }
  useShortcut("v", look);
  return (
    <Notice tone="warn" role="alert">
      <div className="flex flex-wrap items-center gap-x-4 gap-y-2">
        <p>
          <span className="font-medium">The question has changed.</span>{" "}
          {connection
            ? "The command now waits at another connection."
            : "The command has ended, and its changes now wait for a verdict."}
        </p>
        <Button size="sm" aria-keyshortcuts="v" onClick={look}>
          Look at the new question
          <KeyHint>v</KeyHint>
        </Button>
      </div>
    </Notice>
  );
}
