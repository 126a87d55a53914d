/** What `parseArgs` takes for an option, with its line of help. */
export type Option = { meaning: string; short?: string } & (
  | { type: "boolean" }
  | { type: "string"; placeholder: string; default?: string; multiple?: boolean }
);

/** All that parsing a command's arguments and describing it need. */
export interface Declaration {
  summary: string;
  /** As the usage line shows them. A command without them accepts none. */
  operands?: string;
  about?: string;
  options?: Record<string, Option>;
  examples: string[];
}

export function flag(meaning: string): { type: "boolean"; meaning: string } {
  return { type: "boolean", meaning };
}

export function value(placeholder: string, meaning: string): { type: "string"; placeholder: string; meaning: string } {
  return { type: "string", placeholder, meaning };
}

export const JSON_OPTION = flag("Print JSON instead");
export const MAX_WAIT = value("SECONDS", "Return after this long with exit code 75; the command goes on");
