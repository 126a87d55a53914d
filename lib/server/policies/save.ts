import { isDeepStrictEqual } from "node:util";
import { sha256 } from "@/lib/domain/common/sha256";
import { normalizeText } from "@/lib/domain/common/text-file";
import { MAX_POLICY_BYTES, TOO_LARGE } from "@/lib/domain/policies/size";
import { policyFromYaml, policyToYaml } from "@/lib/domain/policies/yaml";
import type { Policy } from "@/lib/domain/policy";
import { type Actor, appendAudit } from "../audit/append";
import { markOf } from "../audit/written";
import { db } from "../db";
import { storableText } from "../db/sql";
import { valueOrRefuse } from "../http/uploads";
import { Problem } from "../problem";
import { findVersion, versionsOf } from "./versions";

const MAX_COMMENT_LENGTH = 1000;

export interface PolicyChange {
  workspace: string;
  /** Null ends a workspace's own policy. */
  yaml: string | null;
  comment?: string | null;
  /** The workspace's latest version when the author began. Someone else's change since then is never overwritten. */
  basedOn?: number;
}

export function readPolicy(yaml: string): Policy {
  if (Buffer.byteLength(yaml) > MAX_POLICY_BYTES) throw new Problem("too-large", TOO_LARGE);
  return valueOrRefuse(policyFromYaml(yaml));
}

function changedSettings(before: Policy | null | undefined, after: Policy | null): string[] {
  const earlier = new Map(Object.entries(before ?? {}));
  const differs = ([name, value]: [string, unknown]): boolean => !isDeepStrictEqual(value, earlier.get(name));
  return before
    ? Object.entries(after ?? {})
        .filter(differs)
        .map(([name]) => name)
    : [];
}

/** Returns the version now in force. Saving what is already there makes no new one. */
export async function savePolicy(actor: Actor, change: PolicyChange, revertedTo?: number): Promise<number> {
  const { workspace, basedOn } = change;
  const policy = change.yaml === null ? null : readPolicy(change.yaml);
  const written = storableText(normalizeText(change.yaml ?? ""));
  // JSON is YAML too, but nobody wants to edit it as such.
  const source = policy && (written.trimStart().startsWith("{") ? policyToYaml(policy) : written);
  const comment = storableText(change.comment ?? "").trim() || null;
  if (!policy && workspace === "") throw new Problem("invalid-request", "The default policy cannot be removed.");
  if (comment && comment.length > MAX_COMMENT_LENGTH) {
    throw new Problem("invalid-request", `The reason may have at most ${MAX_COMMENT_LENGTH} characters.`);
  }

  return db.$transaction(async (tx) => {
    await tx.$executeRaw`LOCK TABLE policy_versions IN SHARE ROW EXCLUSIVE MODE`;
    const [latest] = await versionsOf(workspace, { take: 1 }, tx);
    if (latest && basedOn !== undefined && basedOn !== latest.version) {
      const saved = `${latest.authorName} saved version ${latest.version} in the meantime`;
      throw new Problem("conflict", `${saved}, so nothing was changed. Reload to see it, then make your change again.`);
    }
    if (!policy && !latest?.policy) throw new Problem("not-found", `${workspace} has no policy of its own.`);
    if (latest && latest.yaml === source) return latest.version;

    const { version } = await tx.policyVersion.create({
      data: { workspace, document: policy ?? undefined, source, comment, authorId: actor.id, authorName: actor.name },
    });
    const changed = changedSettings(latest?.policy, policy);
    await appendAudit(tx, {
      kind: !policy ? "policy.removed" : revertedTo === undefined ? "policy.changed" : "policy.reverted",
      actor,
      reason: comment,
      data: {
        version,
        workspace,
        revertedTo,
        changed,
        thresholds: changed.includes("thresholds") ? policy?.thresholds : undefined,
        documentHash: markOf(policy),
        sha256: source && sha256(source),
      },
    });
    return version;
  });
}

/** Saves an earlier version again, as a new one. */
export async function revertPolicy(
  actor: Actor,
  version: number,
  { basedOn, comment }: Pick<PolicyChange, "basedOn" | "comment">,
): Promise<number> {
  const target = await findVersion(version);
  if (!target) throw new Problem("not-found", `There is no policy version ${version}.`);
  const yaml = target.policy && target.yaml;
  const reason = comment || `Reverted to version ${version}`;
  return savePolicy(actor, { workspace: target.workspace, yaml, comment: reason, basedOn }, version);
}
