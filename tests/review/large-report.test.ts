import { expect, test } from "vitest";
import { DEFAULT_POLICY } from "@/lib/domain/policy";
import type { FileChange, Report } from "@/lib/domain/report";
import { viewEvidence } from "@/lib/domain/review/command-view";
import { pageOfFiles, rankFiles } from "@/lib/domain/review/files";
import { searchFolds } from "@/lib/domain/review/folded";
import { unscored } from "@/lib/server/commands/verdict";

const COUNT = 5000;
const stream = { bytes: 0, keptBytes: 0, sha256: "" };
const files = Array.from(
  { length: COUNT },
  (_, index): FileChange => ({
    id: `f${index}`,
    path: `/project/data/${index}.txt`,
    area: "workspace",
    kind: "created",
    process: `p${index}`,
    diff: "@@ -0,0 +1 @@\n+x",
  }),
);
const lost: FileChange = {
  id: "f-lost",
  path: "/project/notes.md",
  area: "workspace",
  kind: "deleted",
  lostShare: 1,
  before: { type: "file", mode: 0o644, uid: 0, gid: 0, size: 9 },
  process: `p${COUNT - 1}`,
};
const report: Report = {
  ...{
    version: 2,
    relocations: [],
    command: "make",
    task: null,
    workspace: "/project",
    home: "/home/dev",
    cwd: "/project",
  },
  ...{ finalCwd: "/project", ending: "exited", exitCode: 0, durationMs: 1, stdout: stream, stderr: stream, masked: 0 },
  ...{ folds: [], secrets: [], git: [], network: [], environment: [], conflicts: [], notes: [], cuts: [], gaps: [] },
  files: [...files, lost],
  processes: files.map((_, index) => ({
    id: `p${index}`,
    parent: index ? "p0" : undefined,
    pid: index,
    executable: "/bin/cp",
    args: ["cp"],
  })),
};
const findings = [
  { rule: "loss", score: 60, hard: false, summary: "Deleted notes.md", advice: "", evidence: [lost.id] },
];
const assessment = { score: 60, findings, reason: "", mustHold: null, escalated: false, modelCall: null };

test("one deletion among thousands of new files comes first, with the process that made it", () => {
  const view = viewEvidence(report, assessment).report;
  expect(view?.counts).toEqual({ created: COUNT, changed: 0, deleted: 1 });
  expect(view?.files.rows[0]).toMatchObject({ path: "notes.md", score: 60 });
  expect(view?.losses.rows).toMatchObject([{ label: "notes.md" }]);
  expect(view?.processes.rows.find(({ id }) => id === lost.process)?.effects[0]?.label).toBe("notes.md");
});

test("what a page is sent does not grow with the report", () => {
  expect(JSON.stringify(viewEvidence(report, assessment)).length).toBeLessThan(300_000);
});

test("every file can still be reached, by page, by search and by id", () => {
  const ranked = rankFiles(report, findings);
  expect(pageOfFiles(ranked, { offset: COUNT }).rows).toMatchObject([{ id: `f${COUNT - 1}` }]);
  expect(pageOfFiles(ranked, { search: "DATA/3137." })).toMatchObject({ total: 1, rows: [{ id: "f3137" }] });
  expect(pageOfFiles(ranked, { id: "f4000" }).rows).toMatchObject([{ path: "data/4000.txt" }]);
});

test("a search reaches folded files, and says which of them the report does not name", () => {
  const fold = { area: "workspace", label: "", created: 3000, modified: 0, deleted: 0, bytes: 0 } as const;
  const entries = Array.from({ length: 3000 }, (_, index) => `cafe\u0301-${index}.txt`);
  const sample = { ...lost, path: "/project/node_modules/a/index.js", count: 3000 };
  const folds = [
    { ...fold, id: "d1", path: "/project/out", samples: [], entries },
    { ...fold, id: "d2", path: "/project/node_modules", samples: [sample] },
  ];
  const unnamed = [{ path: "node_modules", count: 2999 }];
  const search = (text: string) => searchFolds({ ...report, folds }, text);
  expect(search(" OUT/caf\u00e9-2718. ")).toEqual({ paths: ["out/cafe\u0301-2718.txt"], total: 1, unnamed });
  expect(search("index.js").paths).toEqual(["node_modules/a/index.js"]);
  expect([search(".txt").total, search(".txt").paths.length]).toEqual([3000, 200]);
});

test("a hold that nothing scored is not shown as one that scored 0", () => {
  const standIn = unscored("The approver failed.", [{ version: 0, workspace: "", policy: DEFAULT_POLICY }]).assessment;
  const small = { ...report, files: [], processes: [] };
  const harmless = { ...assessment, score: 0, findings: [] };
  expect([standIn, harmless].map((one) => viewEvidence(small, one).assessment?.isScored)).toEqual([false, true]);
});
