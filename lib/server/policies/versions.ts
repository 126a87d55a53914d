import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { nearestTo } from "@/lib/domain/policies/coverage";
import { divideReport, type Part } from "@/lib/domain/policies/divide-report";
import { placesSchema } from "@/lib/domain/policies/places";
import { isRepository, repositoryName } from "@/lib/domain/policies/remotes";
import { policyToYaml } from "@/lib/domain/policies/yaml";
import { updateYaml } from "@/lib/domain/policies/yaml-update";
import { DEFAULT_POLICY, type Policy, storedPolicy } from "@/lib/domain/policy";
import type { Report } from "@/lib/domain/report";
import type { PolicyVersion } from "@/lib/generated/prisma/client";
import { db, type Transaction } from "../db";
import { activePolicies, withPolicy } from "./in-force";

/** The folder or repository that a policy covers. Empty for the default policy. */
export const scopeSchema = z
  .string()
  .trim()
  .max(600)
  .refine(
    (scope) => !isRepository(scope) || repositoryName(scope) !== undefined,
    "workspace must be an absolute path, or a git remote such as github.com/acme/payments",
  )
  .refine((scope) => !/[\0\p{Cs}]/u.test(scope), "workspace holds a NUL or a broken character")
  .overwrite((scope) =>
    isRepository(scope) ? (repositoryName(scope) ?? scope) : scope && posix.normalize(scope).replace(/\/$/, ""),
  );

export interface Version {
  /** 0 is the built-in default. */
  version: number;
  workspace: string;
  /** Null where a workspace gave up its own policy. */
  policy: Policy | null;
  /** As its author wrote it. Empty without a policy. */
  yaml: string;
  authorName: string;
  comment: string | null;
  createdAt: Date | null;
}

export type ActiveVersion = Version & { policy: Policy };

const BUILT_IN: ActiveVersion = {
  version: 0,
  workspace: "",
  policy: DEFAULT_POLICY,
  yaml: policyToYaml(DEFAULT_POLICY),
  authorName: "Caper",
  comment: "Built-in default",
  createdAt: null,
};

function toVersion({ version, workspace, document, source, authorName, comment, createdAt }: PolicyVersion): Version {
  const policy = document === null ? null : storedPolicy(document);
  const isUpgraded = !isDeepStrictEqual(policy?.protectedPaths ?? [], Object(document).protectedPaths ?? []);
  const written = source ?? (policy ? policyToYaml(policy) : "");
  const yaml = policy && isUpgraded ? updateYaml(written, policy) : written;
  return { version, workspace, policy, yaml, authorName, comment, createdAt };
}

export async function findVersion(version: number, tx: Transaction = db): Promise<Version | null> {
  if (version === 0) return BUILT_IN;
  if (!z.int32().safeParse(version).success) return null;
  const row = await tx.policyVersion.findUnique({ where: { version } });
  return row && toVersion(row);
}

/** The policy that a verdict names. */
export async function policyOfVersion(version: number, tx: Transaction = db): Promise<Policy> {
  return (await findVersion(version, tx))?.policy ?? DEFAULT_POLICY;
}

/** Of a stored report, the part that this version gave its verdict on. */
export async function partJudgedBy(version: number, report: Report, storedPlaces: unknown): Promise<Part> {
  const { workspace, policy } = (await findVersion(version)) ?? BUILT_IN;
  const scoped = { version, workspace, policy: policy ?? DEFAULT_POLICY };
  const places = placesSchema.safeParse(storedPlaces).data;
  const parts = places ? divideReport(report, places, withPolicy(await activePolicies(), scoped)) : [];
  return parts.find((part) => part.version === version) ?? divideReport(report, places, [scoped])[0];
}

interface VersionRange {
  before?: number;
  take: number;
}

/** Newest first. */
export async function versionsOf(
  workspace: string,
  { before, take }: VersionRange,
  tx: Transaction = db,
): Promise<Version[]> {
  const rows = await tx.policyVersion.findMany({
    where: { workspace, version: { lt: before } },
    orderBy: { version: "desc" },
    take,
  });
  const versions = rows.map(toVersion);
  return workspace === "" && before !== 0 && rows.length < take ? [...versions, BUILT_IN] : versions;
}

/** The default policy, then each workspace's own. */
export async function activeVersions(): Promise<[ActiveVersion, ...ActiveVersion[]]> {
  const latest = await db.policyVersion.groupBy({ by: "workspace", _max: { version: true } });
  const rows = await db.policyVersion.findMany({
    where: { version: { in: latest.flatMap(({ _max }) => _max.version ?? []) } },
    orderBy: { workspace: "asc" },
  });
  const active = rows.map(toVersion).filter((version): version is ActiveVersion => version.policy !== null);
  return [active.find(({ workspace }) => workspace === "") ?? BUILT_IN, ...active.filter(({ workspace }) => workspace)];
}

/** Of the active versions, the one for the nearest folder at or above this workspace, or for this repository. */
export function governing(active: [ActiveVersion, ...ActiveVersion[]], workspace: string): ActiveVersion {
  if (isRepository(workspace)) return nearestTo(active, workspace) ?? active[0];
  const covering = active.filter((version) => `${workspace}/`.startsWith(`${version.workspace}/`));
  return covering.sort((a, b) => b.workspace.length - a.workspace.length)[0] ?? active[0];
}
