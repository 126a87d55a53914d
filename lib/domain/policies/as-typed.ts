import type { z } from "zod";

const MAX_PASSES = 6;

/** An emptied setting or list item is one that was left out. */
function withoutEmpty(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((item) => item !== null).map(withoutEmpty);
  if (typeof value !== "object" || value === null) return value;
  const given = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(given.map(([key, item]) => [key, withoutEmpty(item)]));
}

/** What a value can only have meant, given what the schema expected there. */
function meant(issue: z.core.$ZodIssue, value: unknown, written: string): unknown {
  const word = typeof value === "string" ? value.trim().toLowerCase() : undefined;
  if (issue.code === "invalid_value") return issue.values.find((option) => String(option).toLowerCase() === word);
  if (issue.code !== "invalid_type" || value === undefined || typeof value === "object") return undefined;
  switch (issue.expected) {
    case "number":
      return word && /^\d+(?:\.\d+)?$/.test(word) ? Number(word) : undefined;
    case "boolean":
      return word === "true" || word === "false" ? word === "true" : undefined;
    case "string":
      return written;
    case "array":
      return word === "" ? [] : word?.includes("\n") ? undefined : [word === undefined ? written : value];
    default:
      return undefined;
  }
}

/**
 * Parses settings as people type them: `Allow`, `"35"`, an emptied list, or one value where a list goes. `sourceAt`
 * gives a value as it was written, so that a folder called 1.10 does not become 1.1.
 */
export function parseAsTyped<Schema extends z.ZodType>(
  schema: Schema,
  typed: unknown,
  sourceAt: (path: PropertyKey[]) => string | undefined,
): z.ZodSafeParseResult<z.output<Schema>> {
  const settings = withoutEmpty(typed);
  for (let pass = 1; ; pass++) {
    const parsed = schema.safeParse(settings);
    let changed = false;
    for (const issue of parsed.error?.issues ?? []) {
      const key = issue.path.at(-1);
      const parent = issue.path.slice(0, -1).reduce<unknown>((node, part) => Reflect.get(Object(node), part), settings);
      if (key === undefined || typeof parent !== "object" || parent === null) continue;
      const value: unknown = Reflect.get(parent, key);
      const better = meant(issue, value, sourceAt(issue.path) ?? String(value));
      if (better !== undefined) changed = Reflect.set(parent, key, better);
    }
    if (!changed || pass === MAX_PASSES) return parsed;
  }
}
