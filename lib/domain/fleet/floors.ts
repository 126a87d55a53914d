import { z } from "zod";

const MAX_PATHS = 200;

/** What a path can be mistaken for, and the remedy. */
const PATH_FAULTS: [RegExp, string][] = [
  [/\p{C}/u, "has an invisible character"],
  [/^["'“”‘’]|["“”’]$/, "is in quotes; leave them out"],
  [/\\/, "has a backslash; use /"],
  [/[*?]/, "is a pattern; name a folder or a file"],
  [/\$/, "has a variable; use ~/ for the home folder"],
  [/,\s*[~/]|,$/, "has a comma; put each path on a line of its own"],
  [/^(?!\/|~$|~\/)/, "must be an absolute path, or start with ~/"],
  [/(^|\/)\.\.(\/|$)/, "has .. in it; give the path that it leads to"],
];

const pathSchema = z
  .string()
  .trim()
  .max(4095)
  .superRefine((path, context) => {
    const fault = PATH_FAULTS.find(([pattern]) => pattern.test(path))?.[1];
    if (fault) context.addIssue(`${path} ${fault}`);
  })
  .transform((path) => path.replace(/\/(\.?\/)+/g, "/").replace(/(?<=.)\/\.?$/, ""));

function pathsSchema(each: z.ZodType<string, string>): z.ZodType<string[], string[] | undefined> {
  return z
    .array(each)
    .max(MAX_PATHS, `has more than ${MAX_PATHS} paths`)
    .transform((paths) => [...new Set(paths)])
    .default([]);
}

function limit(least: number): z.ZodOptional<z.ZodInt> {
  return z.int("must be a whole number, without a unit").min(least, `must be at least ${least}`).optional();
}

/** What every worker keeps to, whatever its `worker.json` says. */
export const floorsSchema = z.object({
  hide: pathsSchema(pathSchema.refine((path) => !/^[~/]$/.test(path), "cannot be all of / or ~, or nothing could run")),
  /** Empty allows any folder. */
  roots: pathsSchema(pathSchema),
  limits: z
    .object({ memoryMiB: limit(128), processes: limit(32), outputMiB: limit(1), diskMiB: limit(1) })
    .prefault({}),
});
export type Floors = z.infer<typeof floorsSchema>;

export const NO_FLOORS: Floors = floorsSchema.parse({});

export const LIMIT_LABELS: Record<keyof Floors["limits"], string> = {
  memoryMiB: "Memory (MiB)",
  processes: "Processes",
  outputMiB: "Output (MiB)",
  diskMiB: "Disk (MiB)",
};

/** The fields of the form, ready for `floorsSchema`. */
export function floorsAsTyped(field: (name: string) => string): unknown {
  const lines = (name: string): string[] =>
    field(name)
      .split(/[\r\n]+/)
      .filter((line) => line.trim() !== "");
  const number = (text: string): unknown => {
    if (text === "") return undefined;
    return /^(\d+|\d{1,3}([,\s]\d{3})+)$/.test(text) ? Number(text.replace(/\D/g, "")) : text;
  };
  const limits = Object.keys(LIMIT_LABELS).map((name) => [name, number(field(name).trim())]);
  return { hide: lines("hide"), roots: lines("roots"), limits: Object.fromEntries(limits) };
}
