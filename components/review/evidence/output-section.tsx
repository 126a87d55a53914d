import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { formatBytes, plural } from "@/components/ui/format";
import { ScrollRegion } from "@/components/ui/scroll-region";
import type { OutputView } from "@/lib/domain/review/command-view";
import { ansiTokens } from "./ansi";
import { Tokens } from "./tokens";

function Stream({ commandId, stream }: { commandId: string; stream: OutputView }): ReactNode {
  const { name, bytes, text, cut } = stream;
  return (
    <div>
      <p className="flex flex-wrap items-center gap-x-3 px-4 py-1 text-muted text-xs leading-6">
        <code className="font-medium text-ink">{name}</code>
        <span className="flex-1">
          {formatBytes(bytes)}
          {text === null && " of binary data"}
          {text !== null && cut && ", of which the start and the end are shown"}
        </span>
        <a href={`/commands/${commandId}/download?part=${name}`} download className="link">
          Download {name}
        </a>
      </p>
      {text !== null && (
        <ScrollRegion label={name} className="max-h-96 border-t bg-subtle">
          <pre className="wrap-anywhere whitespace-pre-wrap px-4 py-2.5 text-xs leading-5">
            <Tokens tokens={ansiTokens(text)} />
          </pre>
        </ScrollRegion>
      )}
    </div>
  );
}

interface OutputSectionProps {
  commandId: string;
  streams: OutputView[];
  masked: number;
  released: boolean;
}

export function OutputSection({ commandId, streams, masked, released }: OutputSectionProps): ReactNode {
  if (streams.length === 0) return null;
  const marks = (
    <>
      {masked > 0 && <Badge tone="warn">{plural(masked, "secret")} masked</Badge>}
      {!released && <Badge>Withheld from the agent</Badge>}
    </>
  );
  return (
    <Card id="output" title="Output" actions={marks} flush>
      <div className="divide-y">
        {streams.map((stream) => (
          <Stream key={stream.name} commandId={commandId} stream={stream} />
        ))}
      </div>
    </Card>
  );
}
