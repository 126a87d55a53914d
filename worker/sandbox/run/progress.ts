import type { ReportUpload } from "@/lib/domain/worker-protocol";
import type { SupervisorEnd } from "@/worker/channel/calls";
import type { RunRequest } from "@/worker/channel/messages";
import type { BuiltReport } from "@/worker/sandbox/report/observation";
import type { Execution } from "./execution";

/**
 * A job's agent waits for its output, while a command's is only there for reviewers to watch. `restFactor` bounds the
 * share of the time that reporting takes.
 */
const PACES = {
  job: { firstMs: 0, intervalMs: 100, restFactor: 10 },
  command: { firstMs: 1000, intervalMs: 1000, restFactor: 50 },
};

export function toUpload({ report, stdout, stderr }: BuiltReport): ReportUpload {
  return {
    report: JSON.stringify(report),
    stdoutBase64: stdout.toString("base64"),
    stderrBase64: stderr.toString("base64"),
  };
}

/** Sends the worker a report whenever a running command has written more output. Returns its stop. */
export function reportProgress(
  channel: SupervisorEnd,
  { id, background }: RunRequest,
  execution: Execution,
  build: () => Promise<BuiltReport>,
): () => void {
  const { firstMs, intervalMs, restFactor } = PACES[background ? "job" : "command"];
  let reportedBytes = background ? -1 : 0;
  let timer = setTimeout(report, firstMs);

  async function report(): Promise<void> {
    const bytes = execution.stdout.bytes + execution.stderr.bytes;
    const began = performance.now();
    if (execution.isAlive && bytes !== reportedBytes) {
      try {
        await channel.call("progress", { id, upload: toUpload(await build()) });
        reportedBytes = bytes;
      } catch {
        // Its output stays withheld until a later report gets through.
      }
    }
    if (execution.isAlive) timer = setTimeout(report, Math.max(intervalMs, (performance.now() - began) * restFactor));
  }

  return () => clearTimeout(timer);
}
