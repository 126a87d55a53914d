import type { ReportUpload } from "@/lib/domain/worker-protocol";
import type { SupervisorEnd } from "@/worker/channel/calls";
import type { RunRequest } from "@/worker/channel/messages";
import type { Gate } from "@/worker/sandbox/gate/sandbox-gate";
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

/**
 * Sends the worker a report whenever a running command has written more output. A job's ports depend on its effects, so
 * with one open, any of those counts too. Returns its stop.
 */
export function reportProgress(
  channel: SupervisorEnd,
  { id, background }: RunRequest,
  execution: Execution,
  { listeners, answered }: Gate,
  build: () => Promise<BuiltReport>,
): () => void {
  const { firstMs, intervalMs, restFactor } = PACES[background ? "job" : "command"];
  let reported = background ? "" : "0";
  let timer = setTimeout(report, firstMs);

  async function report(): Promise<void> {
    await listeners.settled();
    // The observer keeps what it has seen until it is asked.
    if (listeners.hasOpened) await execution.whilePaused(() => {});
    const bytes = execution.stdout.bytes + execution.stderr.bytes;
    const state = listeners.hasOpened ? `${bytes} ${execution.trace.events} ${answered()}` : `${bytes}`;
    const began = performance.now();
    if (execution.isAlive && state !== reported) {
      try {
        await channel.call("progress", { id, upload: toUpload(await build()) });
        reported = state;
      } catch {
        // Its output stays withheld until a later report gets through.
      }
    }
    if (execution.isAlive) timer = setTimeout(report, Math.max(intervalMs, (performance.now() - began) * restFactor));
  }

  return () => clearTimeout(timer);
}
