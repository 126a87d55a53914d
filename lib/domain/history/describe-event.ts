import type { EventView } from "./views";

const TITLES = new Map(
  Object.entries({
    "command.submitted": "Submitted",
    "command.running": "Started",
    "command.reported": "Reported its effects",
    "command.verdict": "Scored",
    "command.decision": "Decided a hold",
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
    "network.expired": "Connection expired",
    "model.checked": "Checked a model",
    "model.check_requested": "Asked to check the model again",
    "model.priced": "Set a model's price",
    "rescore.started": "Started re-scoring",
    "policy.changed": "Changed the policy",
    "policy.reverted": "Reverted the policy",
    "policy.removed": "Removed a workspace's policy",
    "retention.applied": "Dropped old reports",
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

function describeValue(value: unknown): string {
  if (Array.isArray(value)) return value.map(describeValue).join(", ");
  if (typeof value !== "object" || value === null) return String(value ?? "");
  return Object.entries(value)
    .map(([name, part]) => `${name} ${describeValue(part)}`)
    .join(", ");
}

// What a row shows in other ways, and what means nothing to a reader.
const SHOWN_ELSEWHERE = /^(verdict|score|policyVersion|version|command|id)$|Id$|hash$|^sha256$/i;

/** The row's data as pairs of name and value. */
export function factsOf({ kind, data }: Pick<EventView, "kind" | "data">): [string, string][] {
  const ofCommand = /^(command|network)\./.test(kind);
  return Object.entries(data)
    .filter(([name]) => !SHOWN_ELSEWHERE.test(name) && !(ofCommand && /^(from|to|workspace|cwd)$/.test(name)))
    .map(([name, value]): [string, string] => [name.replace(/[A-Z]/g, " $&").toLowerCase(), describeValue(value)])
    .filter(([, value]) => value !== "" && value !== "false");
}
