import { existsSync, readFileSync } from "node:fs";
import { homedir, totalmem } from "node:os";
import { join, resolve } from "node:path";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { z } from "zod";
import type { Floors } from "@/lib/domain/fleet/floors";
import type { Limits } from "@/worker/channel/messages";

export const MIB = 1024 * 1024;

function expandHome(text: string): string {
  return resolve(text.replace(/^~/, () => homedir()));
}

const path = z
  .string()
  .regex(/^(\/|~$|~\/)/, "must be an absolute path, or start with ~/")
  .transform(expandHome);
const positive = z.number().positive();

const sandboxSettings = {
  /** Docker only: the image whose files are the root filesystem. */
  image: z.string().min(1).optional(),
  /** With an image: more of the machine's files and folders to show. */
  mounts: z.array(path).default([]),
  /** Variables for commands: a value, or true for the worker's own. */
  env: z.record(z.string(), z.union([z.string(), z.literal(true)])).default({}),
};

const configSchema = z.strictObject({
  ...sandboxSettings,
  roots: z.array(path).optional(),
  hide: z.array(path).default([]),
  /** Places that are hidden by default, and that commands may see after all. */
  show: z.array(path).default([]),
  workspaces: z.array(z.strictObject({ path, ...sandboxSettings })).default([]),
  limits: z
    .strictObject({
      memoryMiB: positive.default(Math.floor((totalmem() * 0.75) / MIB)),
      processes: positive.int().default(4096),
      outputMiB: positive.default(4096),
      diskMiB: positive.default(32 * 1024),
    })
    .prefault({}),
  concurrency: positive.int().default(32),
  idleMinutes: positive.default(15),
  sessionHours: positive.default(24),
  undo: z
    .strictObject({
      days: z.number().min(0).default(7),
      budgetMiB: z
        .number()
        .min(0)
        .default(5 * 1024),
    })
    .prefault({}),
});

export type WorkerConfig = z.infer<typeof configSchema> & {
  /** The team's paths. Its `hide` is also part of the worker's, and a workspace must satisfy both lists of roots. */
  floors?: Pick<Floors, "hide" | "roots">;
};

export function parseConfig(value: unknown, file = "worker.json"): WorkerConfig {
  const result = configSchema.safeParse(value);
  if (result.success) return result.data;
  const problems = result.error.issues.map((issue) => [issue.path.join("."), issue.message].filter(Boolean).join(": "));
  throw new Error(`${file} is not valid. ${problems.join("; ")}`);
}

/** It lives in CAPER_HOME, which no command can see, so an agent cannot widen its own sandbox. */
export function loadConfig(home: string): WorkerConfig {
  const file = join(home, "worker.json");
  const text = existsSync(file) ? readFileSync(file, "utf8").replace(/^\uFEFF/, "") : "";
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (!error) return parseConfig(value ?? {}, file);
  const line = text.slice(0, error.offset).split("\n").length;
  throw new Error(`${file} is not valid JSON: ${printParseErrorCode(error.error)} on line ${line}.`);
}

/** The worker's own settings, tightened wherever the team's floors are stricter. */
export function underFloors(own: WorkerConfig, floors: Floors): WorkerConfig {
  const [hide, roots] = [floors.hide.map(expandHome), floors.roots.map(expandHome)];
  const limits = { ...own.limits };
  for (const name of Object.keys(limits) as (keyof typeof limits)[]) {
    limits[name] = Math.min(limits[name], floors.limits[name] ?? Infinity);
  }
  return { ...own, hide: [...new Set([...own.hide, ...hide])], limits, floors: { hide, roots } };
}

export function limitsOf({ limits }: WorkerConfig): Limits {
  return {
    memoryBytes: Math.floor(limits.memoryMiB * MIB),
    processes: limits.processes,
    outputBytes: limits.outputMiB * MIB,
    diskBytes: limits.diskMiB * MIB,
  };
}

export function settingsFor(config: WorkerConfig, workspace: string): Pick<WorkerConfig, "image" | "mounts" | "env"> {
  const own = config.workspaces.find((entry) => entry.path === workspace);
  return {
    image: own?.image ?? config.image,
    mounts: [...config.mounts, ...(own?.mounts ?? [])],
    env: { ...config.env, ...own?.env },
  };
}
