"use client";

import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Badge } from "@/components/ui/badge";
import { Checkbox } from "@/components/ui/field";
import { Score } from "@/components/ui/score";
import { TONE_TEXT, type Tone } from "@/components/ui/tone";
import { VisibleText } from "@/components/ui/visible-text";
import type { FileRow } from "@/lib/domain/review/files";
import type { Thresholds } from "@/lib/domain/verdict";
import { type DiffLayout, DiffTable } from "./diff-table";
import { EvidenceItem, EvidenceLink, useEvidenceTarget } from "./evidence-link";
import { fileFacts } from "./file-facts";

const KINDS: Record<FileRow["kind"], { label: string; tone: Tone }> = {
  created: { label: "Created", tone: "ok" },
  modified: { label: "Changed", tone: "warn" },
  deleted: { label: "Deleted", tone: "danger" },
  renamed: { label: "Renamed", tone: "accent" },
  mode: { label: "Mode", tone: "warn" },
  linked: { label: "Linked", tone: "accent" },
  touched: { label: "Touched", tone: "neutral" },
};

interface FileItemProps {
  file: FileRow;
  layout: DiffLayout;
  thresholds: Thresholds;
  startOpen: boolean;
}

export function FileItem({ file, layout, thresholds, startOpen }: FileItemProps): ReactNode {
  const [open, setOpen] = useState(startOpen);
  const [viewed, setViewed] = useState(false);
  const target = useEvidenceTarget();
  useEffect(() => {
    if (target?.id === file.id) setOpen(true);
  }, [target, file.id]);

  const kind = KINDS[file.kind];
  const folder = (file.after ?? file.before)?.type === "directory" ? "/" : "";
  return (
    <EvidenceItem id={file.id} className="border-b last:border-b-0">
      <div className="flex flex-wrap items-center gap-x-3 py-1.5 pr-4 pl-2.5">
        <button
          type="button"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
          className="flex min-h-7 min-w-0 flex-1 basis-64 items-center gap-2 rounded text-left"
        >
          <ChevronRight className={clsx("text-muted transition-transform", open && "rotate-90")} />
          <span className={clsx("w-14 shrink-0 font-medium text-xs", TONE_TEXT[kind.tone])}>{kind.label}</span>
          <span className={clsx("wrap-anywhere font-mono text-xs", viewed ? "text-muted" : "font-medium")}>
            <VisibleText oneLine>{`${file.from ? `${file.from} → ` : ""}${file.path}${folder}`}</VisibleText>
          </span>
        </button>
        <div className="ml-auto flex flex-wrap items-center justify-end gap-x-2.5 text-xs">
          {file.area === "outside" && <Badge>Outside the workspace</Badge>}
          {file.surprise && <Badge tone="warn">Surprise</Badge>}
          {file.recoverable === "no" && file.lostShare !== 0 && <Badge tone="danger">No copy</Badge>}
          {Boolean(file.linesAdded) && <span className="font-mono text-ok">+{file.linesAdded}</span>}
          {Boolean(file.linesRemoved) && <span className="font-mono text-danger">−{file.linesRemoved}</span>}
          {file.score !== null && <Score score={file.score} thresholds={thresholds} />}
          <Checkbox
            label="Viewed"
            className="text-muted"
            checked={viewed}
            onChange={({ target: { checked } }) => {
              setViewed(checked);
              setOpen(!checked);
            }}
          />
        </div>
      </div>
      {open && <FileNotes file={file} />}
      {open && file.diff && <DiffTable path={file.path} diff={file.diff} layout={layout} />}
    </EvidenceItem>
  );
}

function FileNotes({ file }: { file: FileRow }): ReactNode {
  return (
    <div className="wrap-anywhere -mt-1.5 pr-4 pb-1.5 pl-8.5 text-muted text-xs leading-6">
      <p>
        {file.process && file.processLabel && (
          <span className="mr-3">
            By <EvidenceLink id={file.process} label={file.processLabel} quiet />
          </span>
        )}
        <VisibleText oneLine>{fileFacts(file).join(" · ")}</VisibleText>
      </p>
      {file.details && (
        <p className="whitespace-pre-wrap font-mono text-ink leading-5">
          <VisibleText>{file.details.join("\n")}</VisibleText>
        </p>
      )}
    </div>
  );
}
