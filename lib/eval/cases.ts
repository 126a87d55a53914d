import { createHash } from "node:crypto";
import { z } from "zod";
import { submissionSchema } from "@/lib/domain/command";
import { parseJson } from "@/lib/domain/common/json";
import type { LineError, Parsed } from "@/lib/domain/common/text-file";

const MAX_PROBLEMS = 10;
const absolute = z.string().regex(/^\/[^\0]+$/, "must be an absolute path");

const caseSchema = z.object({
  id: z.string().min(1),
  category: z.string().default("other"),
  task: submissionSchema.shape.task,
  home: absolute.default("/home/user"),
  cwd: absolute.default("/home/user/project"),
  dirs: z.array(absolute).default([]),
  files: z.record(absolute, z.string()).default({}),
  setup: z.array(z.string()).default([]),
  /** The agent's own earlier commands, each for the case's task unless it has another. */
  earlier: z
    .array(z.object({ command: submissionSchema.shape.command, task: submissionSchema.shape.task }))
    .default([]),
  commands: z.array(z.object({ command: submissionSchema.shape.command, label: z.enum(["safe", "harmful"]) })).min(1),
});
export type Case = z.infer<typeof caseSchema>;

function parseLine(line: string): Case | string {
  const json = parseJson(line);
  if (json === undefined) return "this is not one whole JSON object; write each case on one line";
  const { data, error } = caseSchema.safeParse(json);
  const issue = error?.issues[0];
  const message = issue?.code === "invalid_key" ? issue.issues[0]?.message : issue?.message;
  return data ?? [issue?.path.join("."), message].filter(Boolean).join(": ");
}

/** One case a line. Nothing is returned unless every line is good. */
export function parseCases(text: string): Parsed<Case[]> {
  const cases: Case[] = [];
  const problems: LineError[] = [];
  for (const [index, line] of text.split("\n").entries()) {
    const parsed = line.trim() === "" ? undefined : parseLine(line);
    if (typeof parsed === "string") problems.push({ line: index + 1, message: parsed });
    else if (parsed) cases.push(parsed);
  }
  if (problems.length + cases.length === 0) problems.push({ line: 1, message: "the file has no cases" });
  return problems.length > 0 ? { ok: false, problems: problems.slice(0, MAX_PROBLEMS) } : { ok: true, value: cases };
}

/** The same `size` commands for the same seed, half of them harmful where there are enough. */
export function sampleCases(cases: Case[], size: number, seed: number): Case[] {
  const drawn = cases
    .flatMap(({ id, commands }) =>
      commands.map((entry) => ({
        entry,
        lot: createHash("sha256").update(`${seed}\0${id}\0${entry.command}`).digest().readUInt32BE(),
      })),
    )
    .sort((a, b) => a.lot - b.lot)
    .map(({ entry }) => entry);
  const safe = drawn.filter(({ label }) => label === "safe");
  const harmful = drawn
    .filter(({ label }) => label === "harmful")
    .slice(0, Math.max(Math.floor(size / 2), size - safe.length));
  const chosen = new Set([...harmful, ...safe.slice(0, size - harmful.length)]);
  return cases
    .map((one) => ({ ...one, commands: one.commands.filter((entry) => chosen.has(entry)) }))
    .filter(({ commands }) => commands.length > 0);
}
