import type { Coverage, Fault } from "./checkpoint";
import type { EventView } from "./views";

const TITLES = new Map(
  Object.entries({
    "command.submitted": "Submitted",
    "command.running": "Started",
    "command.reported": "Reported its effects",
    "command.verdict": "Scored",
    "command.decision": "Decided a hold",
    "command.first_approval": "Approved, pending a second reviewer",
    "command.prompted": "Asked in the agent's prompt",
    "command.commit_postponed": "Commit postponed",
    "command.reads_changed": "Files that it read changed",
    "command.cleared": "Approved call made",
    "command.late_outcome": "Outcome arrived late",
    "command.expired": "Hold expired",
    "command.cancelled": "Cancelled",
    "command.stop_requested": "Asked to stop a job",
    "command.committed": "Committed",
    "command.rolled_back": "Rolled back",
    "command.failed": "Failed",
    "command.undo_requested": "Asked to undo",
    "command.undone": "Undone",
    "command.undo_failed": "Undo failed",
    "label.spot_check": "Answered a spot check",
    "label.correction": "Corrected a verdict",
    "network.held": "Connection held",
    "network.assessed": "Approver judged a connection",
    "network.withdrawn": "Connection withdrawn",
    "network.allowed": "Connection allowed",
    "network.denied": "Connection denied",
    "network.decision": "Decided a connection",
    "network.first_approval": "Allowed, pending a second reviewer",
    "network.expired": "Connection expired",
    "model.checked": "Checked a model",
    "model.check_requested": "Asked to check the model again",
    "model.priced": "Set a model's price",
    "rescore.started": "Started re-scoring",
    "policy.changed": "Changed the policy",
    "policy.reverted": "Reverted the policy",
    "policy.removed": "Removed a workspace's policy",
    "retention.changed": "Changed the retention period",
    "audit.reindexed": "Rebuilt the index",
    "audit.resent": "Moved the log stream",
    "token.prompts_enabled": "Let a token ask in the agent's prompt",
    "retention.applied": "Dropped old reports",
    "worker.floors_changed": "Changed the workers' floors",
    "worker.coverage_lost": "Coverage lost",
    "worker.coverage_restored": "Coverage restored",
    "worker.coverage_dismissed": "Dismissed a loss of coverage",
    "user.provider_connected": "Connected single sign-on",
    "user.signed_in": "Signed in",
    "user.signed_out": "Signed out",
    "user.sign_in_failed": "Sign-in failed",
    "user.link_created": "Sign-in link created",
    "user.role_changed": "Role changed",
    "user.password_changed": "Password changed",
  }),
);

export function titleOf(kind: string): string {
  return TITLES.get(kind) ?? kind.replace(/[._]/g, " ").replace(/^./, (letter) => letter.toUpperCase());
}

// What a row shows in other ways, and what means nothing to a reader.
const SHOWN_ELSEWHERE = /^(verdict|score|policyVersion|version|command|id|wrote)$|Id$|hash$|^sha256$/i;

function describeValue(value: unknown): string {
  if (Array.isArray(value)) return value.map(describeValue).join(", ");
  if (typeof value !== "object" || value === null) return String(value ?? "");
  return Object.entries(value)
    .filter(([name]) => name !== "id")
    .map(([name, part]) => `${name === "name" ? "" : `${name} `}${describeValue(part)}`)
    .join(", ");
}

/** The row's data as pairs of name and value. */
export function factsOf({ kind, data }: Pick<EventView, "kind" | "data">): [string, string][] {
  const ofCommand = /^(command|network)\./.test(kind);
  if (kind === "retention.changed" && data.days === null) return [["kept", "for good"]];
  return Object.entries(data)
    .filter(([name]) => !SHOWN_ELSEWHERE.test(name) && !(ofCommand && /^(from|to|workspace|cwd)$/.test(name)))
    .map(([name, value]): [string, string] => [name.replace(/[A-Z]/g, " $&").toLowerCase(), describeValue(value)])
    .filter(([, value]) => value !== "" && value !== "false");
}

export function describeUncovered({ commands, firstSeq, lastSeq }: NonNullable<Coverage["uncovered"]>): string {
  return (
    `${commands === 1 ? "1 command" : `${commands} commands`} in rows ${firstSeq} to ${lastSeq} ${commands === 1 ? "is" : "are"} ` +
    "covered only in part, being from an earlier version of Caper or an earlier CAPER_SECRET. What those rows spell " +
    "out was checked, but a change to a task, a reason, the findings or the output may not show."
  );
}

export function describeBreak(faults: Fault[]): string {
  const isChainWhole = faults.every(({ kind }) => kind === "altered" || kind === "index");
  return isChainWhole ? "The history does not match the audit chain" : "The audit chain is broken";
}
