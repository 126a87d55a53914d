"use client";

import { CircleCheck, SquareTerminal } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { useLive } from "@/components/shell/live";
import { Card } from "@/components/ui/card";
import { CopyField } from "@/components/ui/copy-field";
import { EmptyState } from "@/components/ui/empty-state";
import { formatCount, plural } from "@/components/ui/format";
import { CommandList } from "../command-list";
import { HeldList } from "./held-list";

const FEW_COMMANDS = 10;

const WELCOME = {
  icon: SquareTerminal,
  title: "No commands yet",
  children:
    "Caper runs each command once in a snapshot and scores what it did. The borderline ones wait here for a person.",
};

const ALL_CLEAR = {
  icon: CircleCheck,
  title: "Nothing is waiting",
  children: "A command that needs a person appears here the moment it is held.",
};

function FirstSteps(): ReactNode {
  return (
    <div className="grid gap-4 border-t p-4 sm:grid-cols-2">
      <div>
        <p className="mb-1.5 font-medium text-xs">Run a command of your own, in any project</p>
        <CopyField label="A first command" value="caper run -- 'git status'" />
      </div>
      <div>
        <p className="mb-1.5 font-medium text-xs">Put Caper in front of your agent</p>
        <CopyField label="The install command" value="caper install claude" />
      </div>
    </div>
  );
}

export function Queue({ demo }: { demo: ReactNode }): ReactNode {
  const { held, heldCount, recent } = useLive().queue;
  const isNew = heldCount === 0 && recent.length === 0;
  // The demo's button stays while its commands arrive, because it shows their progress and any error.
  const [offersDemo] = useState(recent.length < FEW_COMMANDS);
  const title = heldCount > 0 && <span aria-live="polite">{plural(heldCount, "command")} held</span>;
  const history = (
    <Link href="/audit" prefetch={false} className="link py-1 text-xs">
      Full history
    </Link>
  );
  return (
    <>
      <Card title={title} flush>
        {heldCount > 0 ? (
          <HeldList rows={held} />
        ) : (
          <EmptyState {...(isNew ? WELCOME : ALL_CLEAR)} action={offersDemo && demo} />
        )}
        {isNew && <FirstSteps />}
        {heldCount > held.length && (
          <p className="border-t px-4 py-2 text-muted text-xs">
            {formatCount(heldCount - held.length)} more move up as these are decided.
          </p>
        )}
      </Card>
      {recent.length > 0 && (
        <Card title="Recent" actions={history} flush>
          <CommandList rows={recent} />
        </Card>
      )}
    </>
  );
}
