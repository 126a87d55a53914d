import { useEffect, useState } from "react";
import type { FilePage, FileQuery } from "@/lib/domain/review/files";

/** `source` is the files route of one report, with that report's hash in its query. */
export async function fetchFiles(source: string, query: Partial<FileQuery>, signal: AbortSignal): Promise<FilePage> {
  const parameters = new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]));
  const response = await fetch(`${source}&${parameters}`, { signal, redirect: "error" });
  if (!response.ok) throw new Error(`The files could not be loaded (${response.status})`);
  return response.json();
}

interface FilePages extends FilePage {
  status: "idle" | "loading" | "failed";
  loadMore: () => void;
}

/** The rows loaded so far for one query. Without `first`, it fetches the first page itself. */
export function useFilePages(source: string, group: FileQuery["group"], search: string, first?: FilePage): FilePages {
  const [page, setPage] = useState<FilePage>(first ?? { rows: [], total: 0 });
  const [status, setStatus] = useState<FilePages["status"]>(first ? "idle" : "loading");
  const offset = page.rows.length;

  useEffect(() => {
    if (status !== "loading") return;
    const request = new AbortController();
    fetchFiles(source, { group, search, offset }, request.signal).then(
      ({ rows, total, folded }) => {
        setPage((earlier) => ({ rows: [...earlier.rows, ...rows], total, folded: earlier.folded ?? folded }));
        setStatus("idle");
      },
      () => request.signal.aborted || setStatus("failed"),
    );
    return () => request.abort();
  }, [source, group, search, offset, status]);

  return { ...page, status, loadMore: () => setStatus("loading") };
}
