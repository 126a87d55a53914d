import type { Process, Report } from "@/lib/domain/report";
import { isSecretName } from "@/lib/domain/secrets/credential-words";
import { MASK } from "@/lib/domain/secrets/mask";
import { toDisplay } from "@/lib/entries/raw-path";
import type { KnownSecrets } from "./known-secrets";

const MAX_ARGUMENTS = 200;
const MAX_ARGUMENT_LENGTH = 2000;
/** Fields that hold Caper's own words, or that were masked as they were made. */
const SETTLED = new Set([
  "id",
  "parent",
  "process",
  "kind",
  "type",
  "area",
  "mark",
  "madeBy",
  "keptIn",
  "replacedFrom",
  "why",
  "holds",
  "ending",
  "outcome",
  "via",
  "signals",
  "diff",
  "diffOmitted",
  "sha256",
]);

/** Replaces each free text in `value`, in place. */
function rewrite(value: object, replace: (text: string) => string): void {
  for (const [key, field] of Object.entries(value)) {
    // A change's `git` is one of three words, and the report's is its events.
    if (SETTLED.has(key) || (key === "git" && typeof field === "string")) continue;
    if (typeof field === "string") Reflect.set(value, key, replace(field));
    else if (typeof field === "object" && field !== null) rewrite(field, replace);
  }
}

function shorten({ args, ...process }: Process): Process {
  const kept = args
    .slice(0, MAX_ARGUMENTS)
    .map((arg) => (arg.length > MAX_ARGUMENT_LENGTH ? `${arg.slice(0, MAX_ARGUMENT_LENGTH)}…` : arg));
  return { ...process, args: args.length > MAX_ARGUMENTS ? [...kept, `… ${args.length - MAX_ARGUMENTS} more`] : kept };
}

/** Masks every free text in the report, whichever field it is in, so that a new field cannot leak by being forgotten. */
export function maskReport(unmasked: Report, secrets: KnownSecrets): Report {
  const report = structuredClone(unmasked);
  for (const variable of report.environment) if (variable.value && isSecretName(variable.name)) variable.value = MASK;

  const texts = new Set<string>();
  rewrite(report, (text) => {
    texts.add(text);
    return toDisplay(text);
  });
  // One search of everything is far cheaper than one of each text, and it usually finds nothing.
  if (secrets.findAll([...texts].join("\0")).length > 0) {
    const masked = new Map<string, string>();
    rewrite(report, (text) => {
      if (!masked.has(text)) masked.set(text, secrets.mask(text));
      return masked.get(text) ?? MASK;
    });
  }
  return { ...report, processes: report.processes.map(shorten) };
}
