"use client";

import { Keyboard } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Checkbox } from "@/components/ui/field";
import { Kbd } from "@/components/ui/kbd";
import { useShortcut, useShortcutsSetting } from "./shortcuts";

const GROUPS = {
  Deciding: {
    c: "Commit, or allow a connection once",
    a: "Allow a connection for the session",
    r: "Roll back",
    m: "Write a comment for the agent",
    v: "Look at a question that has changed",
  },
  Moving: { j: "Next held command", k: "Previous held command", Enter: "Open it, in the queue", q: "Go to the queue" },
  More: { s: "Unified or split diffs", f: "Filter files", n: "Run a command, in the queue", "?": "This help" },
};

export function ShortcutHelp(): ReactNode {
  const [open, setOpen] = useState(false);
  const [setting, setSetting] = useShortcutsSetting();
  const router = useRouter();
  useShortcut("?", () => setOpen(true));
  useShortcut("q", () => router.push("/"));
  return (
    <>
      <Button
        variant="ghost"
        size="icon"
        aria-label="Keyboard shortcuts"
        title="Keyboard shortcuts (?)"
        className="max-lg:hidden"
        onClick={() => setOpen(true)}
      >
        <Keyboard />
      </Button>
      <Dialog open={open} onClose={() => setOpen(false)} title="Keyboard shortcuts">
        {Object.entries(GROUPS).map(([group, keys]) => (
          <div key={group}>
            <h3 className="mb-1 font-medium text-muted text-xs">{group}</h3>
            <dl>
              {Object.entries(keys).map(([key, action]) => (
                <div key={key} className="flex items-center justify-between py-0.5">
                  <dt>{action}</dt>
                  <dd>
                    <Kbd>{key}</Kbd>
                  </dd>
                </div>
              ))}
            </dl>
          </div>
        ))}
        <Checkbox
          label="Use single-key shortcuts in this browser"
          className="border-t pt-3"
          checked={setting === "on"}
          onChange={({ target }) => setSetting(target.checked ? "on" : "off")}
        />
      </Dialog>
    </>
  );
}
