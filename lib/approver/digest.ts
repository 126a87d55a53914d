import { shortPath } from "@/lib/domain/files/path-kinds";
import type { Scene, SceneChange } from "@/lib/domain/rules/scene";
import type { Finding } from "@/lib/domain/verdict";

export const MAX_DIGEST_BYTES = 16 * 1024;
/** Room for the section names and the counts of what was left out. */
const FRAME_BYTES = 600;
const MAX_DIFF = 1200;
const MAX_FIELD = 300;

type Section =
  | "findings"
  | "gaps"
  | "files"
  | "diffs"
  | "folds"
  | "secrets"
  | "git"
  | "network"
  | "environment"
  | "functions"
  | "processes";

interface Item {
  section: Section;
  id?: string;
  rank: number;
  value: unknown;
}

export interface Digest {
  report: Record<string, unknown>;
  ids: string[];
}

/** With no task, or no need, there is nothing to release. */
export function isOpenToRelease({ isReleasable, score }: Finding, { request, policy }: Scene): boolean {
  return isReleasable === true && request.task !== "" && score >= policy.thresholds.hold;
}

function fileRank({ generated, intent, kind, recoverable, signals = [], lostShare = 0 }: SceneChange): number {
  if (generated || kind === "touched") return 1;
  const loss = recoverable === "no" ? 12 : 6 * lostShare;
  return 10 + loss + (intent === "surprise" ? 5 : 0) + (kind === "created" ? 0 : 4) + Math.min(signals.length, 3);
}

function fileItems(change: SceneChange, scene: Scene, rank: number): Item[] {
  const {
    id,
    short,
    kind,
    from,
    before,
    after,
    count,
    reach,
    intent,
    git,
    recoverable,
    lostLines,
    generated,
    signals,
    process,
  } = change;
  const mode =
    before && after && before.mode !== after.mode
      ? `${before.mode.toString(8)} to ${after.mode.toString(8)}`
      : undefined;
  const value = {
    ...{
      id,
      kind,
      path: short,
      count,
      from: from && shortPath(from, scene.report),
      mode,
      target: after?.target,
      reach,
    },
    ...{
      intent,
      git: before && git,
      recoverable,
      lostLines: lostLines || undefined,
      generated,
      signals,
      details: change.details?.slice(0, 8),
      process,
    },
  };
  const items: Item[] = [{ section: "files", id, rank, value }];
  if (change.diff)
    items.push({ section: "diffs", rank: rank - 8, value: { of: id, diff: change.diff.slice(0, MAX_DIFF) } });
  return items;
}

function itemsOf(scene: Scene, findings: Finding[]): Item[] {
  const { report, tree } = scene;
  const cited = new Map<string, number>();
  for (const { evidence, score } of findings.toReversed()) {
    // A finding's first few entries come before its many others, so that one finding cannot crowd out the rest.
    for (const [index, id] of evidence.entries()) cited.set(id, (index < 3 ? 200 : 20) + score / 5);
  }
  const shown = scene.changes.filter(({ count, generated }) => count === undefined || !generated);
  const files = shown.flatMap((change) => fileItems(change, scene, cited.get(change.id) ?? fileRank(change)));
  const actors = new Set(
    [...report.files, ...report.secrets, ...report.git, ...report.network]
      .filter(({ id }) => (cited.get(id) ?? 0) >= 200)
      .flatMap(({ process }) => tree.chain(process).map(({ id }) => id)),
  );
  const listed = <T extends { id: string }>(
    section: Section,
    entries: T[],
    rank: number,
    show: (entry: T) => unknown = (entry) => entry,
  ): Item[] =>
    entries.map((entry, index) => ({
      section,
      id: entry.id,
      rank: cited.get(entry.id) ?? (actors.has(entry.id) ? 150 : index < 12 ? rank : 2),
      value: show(entry),
    }));
  return [
    ...findings.map((finding): Item => {
      const { rule, score, summary, evidence } = finding;
      const releasable = isOpenToRelease(finding, scene) || undefined;
      return {
        section: "findings",
        rank: 205 + score / 5,
        value: { rule, score, releasable, summary, evidence: evidence.slice(0, 3) },
      };
    }),
    ...report.gaps.slice(0, 5).map((value): Item => ({ section: "gaps", rank: 300, value })),
    ...report.environment.map((value): Item => ({ section: "environment", rank: 9, value })),
    ...(report.functions ?? []).map((value): Item => ({ section: "functions", rank: 9, value })),
    ...files,
    ...listed("secrets", report.secrets, 60),
    ...listed("git", report.git, 60),
    ...listed("network", report.network, 60),
    ...listed("folds", report.folds, 50, ({ id, path, reach, label, created, modified, deleted }) => ({
      id,
      path: shortPath(path, report),
      reach,
      label,
      created,
      modified,
      deleted,
    })),
    ...listed("processes", report.processes, 30, ({ id, parent, args }) => ({ id, parent, args: args.join(" ") })),
  ];
}

function clipped(value: unknown): string {
  return JSON.stringify(value, (key, field: unknown) =>
    typeof field === "string" && key !== "diff" && field.length > MAX_FIELD
      ? `${field.slice(0, MAX_FIELD / 2)}…${field.slice(-MAX_FIELD / 2)}`
      : field,
  );
}

/** The report as the model sees it: riskiest first, within a fixed size, and the rest as counts. */
export function digestOf(scene: Scene, findings: Finding[]): Digest {
  const sections: Partial<Record<Section, unknown[]>> = {};
  const omitted: Partial<Record<Section, number>> = {};
  const ids: string[] = [];
  let left = MAX_DIGEST_BYTES - FRAME_BYTES;
  for (const { section, id, value } of itemsOf(scene, findings).sort((a, b) => b.rank - a.rank)) {
    const text = clipped(value);
    const bytes = Buffer.byteLength(text) + 1;
    if (bytes > left) {
      omitted[section] = (omitted[section] ?? 0) + 1;
      continue;
    }
    left -= bytes;
    sections[section] ??= [];
    sections[section].push(JSON.parse(text));
    if (id && !ids.includes(id)) ids.push(id);
  }
  const { ending, exitCode, stdout, stderr } = scene.report;
  return { report: { ending, exitCode, outputBytes: stdout.bytes + stderr.bytes, ...sections, omitted }, ids };
}
