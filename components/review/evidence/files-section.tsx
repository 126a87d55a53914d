"use client";

import { ChevronRight } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useShortcut } from "@/components/shell/shortcuts";
import { Card } from "@/components/ui/card";
import { ChangeTally } from "@/components/ui/change-tally";
import { Input } from "@/components/ui/field";
import { formatBytes, plural } from "@/components/ui/format";
import { Segmented } from "@/components/ui/segmented";
import { useStoredChoice } from "@/components/ui/use-stored-choice";
import { VisibleText } from "@/components/ui/visible-text";
import type { ReportView } from "@/lib/domain/review/command-view";
import type { FilePage, FileQuery, FileRow } from "@/lib/domain/review/files";
import type { Thresholds } from "@/lib/domain/verdict";
import type { DiffLayout } from "./diff-table";
import { EvidenceItem, useEvidenceTarget } from "./evidence-link";
import { FileItem } from "./file-item";
import { FoldedMatches } from "./folded-matches";
import { MoreButton } from "./more-button";
import { fetchFiles, useFilePages } from "./use-file-pages";

const OPEN_FILES = 12;
const SEARCH_DELAY_MS = 200;
const LAYOUTS = [
  { value: "unified", label: "Unified" },
  { value: "split", label: "Split" },
] as const;

interface ListProps {
  source: string;
  layout: DiffLayout;
  thresholds: Thresholds;
}

interface FileListProps extends ListProps {
  group: FileQuery["group"];
  search?: string;
  first?: FilePage;
  /** A row that is already shown above the list. */
  except: string | undefined;
}

function FileList({ source, group, search = "", first, except, ...look }: FileListProps): ReactNode {
  const { rows, total, folded, status, loadMore } = useFilePages(source, group, search, first);
  return (
    <>
      <ul>
        {rows.map(
          (file, index) =>
            file.id !== except && (
              <FileItem key={file.id} file={file} startOpen={group !== "generated" && index < OPEN_FILES} {...look} />
            ),
        )}
      </ul>
      {status === "idle" && search && total === 0 && !folded?.total && (
        <p className="px-4 py-3 text-muted">No path in the report contains that text.</p>
      )}
      {(status !== "idle" || rows.length < total) && (
        <MoreButton onClick={loadMore} aria-live="polite">
          {status === "idle" && `Show more (${plural(total - rows.length, "file")} left)`}
          {status === "loading" && "Loading…"}
          {status === "failed" && "The files could not be loaded. Try again"}
        </MoreButton>
      )}
      {folded && <FoldedMatches {...folded} />}
    </>
  );
}

/** The file that a link points at, when no list has it on screen. */
function useLinkedFile(source: string): FileRow | undefined {
  const target = useEvidenceTarget();
  const [file, setFile] = useState<FileRow>();
  useEffect(() => {
    if (!target?.id.startsWith("f") || document.getElementById(target.id)) return;
    const request = new AbortController();
    fetchFiles(source, target, request.signal).then(
      ({ rows }) => setFile(rows[0]),
      () => request.signal.aborted || document.getElementById("files")?.scrollIntoView(),
    );
    return () => request.abort();
  }, [source, target]);
  return file;
}

function useDelayed(value: string): string {
  const [delayed, setDelayed] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setDelayed(value), SEARCH_DELAY_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return delayed;
}

function FoldItem({ fold }: { fold: ReportView["folds"][number] }): ReactNode {
  return (
    <EvidenceItem id={fold.id} className="flex flex-wrap items-center gap-x-3 border-t py-2.5 pr-4 pl-8.5 text-xs">
      <span className="-mr-1 w-14 font-medium text-muted">Folded</span>
      <span className="wrap-anywhere min-w-0 font-medium font-mono">
        <VisibleText oneLine>{fold.path}</VisibleText>
      </span>
      <span className="flex-1 text-muted">
        <VisibleText oneLine>{fold.label}</VisibleText> · {formatBytes(fold.bytes)}
      </span>
      <ChangeTally counts={{ created: fold.created, changed: fold.modified, deleted: fold.deleted }} terse />
      {fold.entries && (
        <p className="wrap-anywhere mt-1 w-full font-mono text-muted">
          <VisibleText oneLine>{fold.entries.join(", ")}</VisibleText>
          {fold.entries.length < fold.created + fold.modified + fold.deleted && ", …"}
        </p>
      )}
    </EvidenceItem>
  );
}

interface FilesSectionProps extends Omit<ListProps, "layout"> {
  first: FilePage;
  generated: number;
  folds: ReportView["folds"];
}

export function FilesSection({ source, thresholds, first, generated, folds }: FilesSectionProps): ReactNode {
  const [layout, setLayout] = useStoredChoice("caper-diff-layout", ["unified", "split"]);
  const [typed, setTyped] = useState("");
  const [showGenerated, setShowGenerated] = useState(false);
  const search = useDelayed(typed.trim());
  const linked = useLinkedFile(source);
  useShortcut("s", () => setLayout(layout === "split" ? "unified" : "split"));
  useShortcut("f", () => document.querySelector<HTMLElement>("#files input[type=search]")?.focus());

  const list = { source, layout, thresholds, except: linked?.id };
  const controls = (
    <>
      <Input
        label="Filter files"
        hideLabel
        type="search"
        placeholder="Filter by path"
        className="w-36 sm:w-52 [&>input]:h-7"
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <Segmented label="Diff layout" value={layout} options={LAYOUTS} onChange={setLayout} />
    </>
  );
  return (
    <Card id="files" title="Files" actions={controls} flush>
      {linked && (
        <ul className="border-b">
          <FileItem key={linked.id} file={linked} layout={layout} thresholds={thresholds} startOpen />
        </ul>
      )}
      {search ? (
        <FileList key={search} group="all" search={search} {...list} />
      ) : (
        <div className="-mt-px [&>ul:first-child:not(:empty)]:pt-px">
          <FileList group="main" first={first} {...list} />
          <ul>
            {folds.map((fold) => (
              <FoldItem key={fold.id} fold={fold} />
            ))}
          </ul>
          {generated > 0 && (
            <button
              type="button"
              aria-expanded={showGenerated}
              onClick={() => setShowGenerated(!showGenerated)}
              className="flex w-full items-center gap-2 border-t bg-subtle px-2.5 py-2.5 font-medium text-muted text-xs focus-visible:-outline-offset-2 aria-expanded:border-b"
            >
              <ChevronRight className={showGenerated ? "rotate-90" : undefined} />
              {plural(generated, "generated file")}
            </button>
          )}
          {showGenerated && <FileList group="generated" {...list} />}
        </div>
      )}
    </Card>
  );
}
