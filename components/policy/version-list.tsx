import Link from "next/link";
import type { ReactNode } from "react";
import { Why } from "@/components/audit/event-parts";
import { RelativeTime } from "@/components/ui/relative-time";
import { VisibleText } from "@/components/ui/visible-text";

interface ListedVersion {
  version: number;
  authorName: string;
  comment: string | null;
  createdAt: Date | null;
}

export function VersionList({ versions }: { versions: ListedVersion[] }): ReactNode {
  return (
    <ol aria-label="Versions">
      {versions.map(({ version, authorName, comment, createdAt }) => (
        <li key={version} className="border-b px-4 py-2 last:border-b-0">
          <p className="flex items-baseline justify-between gap-3">
            <Link
              href={`/policies/versions/${version}`}
              prefetch={false}
              className="link shrink-0 font-medium leading-6"
            >
              Version {version}
            </Link>
            <span className="truncate text-muted text-xs">
              <VisibleText oneLine>{authorName}</VisibleText>
              {createdAt && ", "}
              {createdAt && <RelativeTime date={createdAt} />}
            </span>
          </p>
          <Why>{comment}</Why>
        </li>
      ))}
    </ol>
  );
}
