import type { EndpointSettings } from "./endpoint";

const DEFAULT_BASE_URL = "https://api.openai.com/v1";
const DEFAULT_SECONDS = 60;

function baseUrlOf(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Error("OPENAI_BASE_URL must be an http or https URL, such as http://127.0.0.1:11434/v1.");
  if (url.username || url.password)
    throw new Error("OPENAI_BASE_URL must hold no name or password. The key goes in OPENAI_API_KEY.");
  return url.href.replace(/\/+$/, "");
}

/** Null without `CAPER_MODEL`. Throws for a bad setting, with its name. */
export function endpointSettings(env: Record<string, string | undefined>): EndpointSettings | null {
  const read = (name: string): string | undefined => env[name]?.trim() || undefined;
  const model = read("CAPER_MODEL");
  if (!model) return null;
  const seconds = Number(read("CAPER_MODEL_TIMEOUT") ?? DEFAULT_SECONDS);
  if (!(seconds > 0 && seconds <= 3600))
    throw new Error("CAPER_MODEL_TIMEOUT must be a number of seconds, up to 3600.");
  const apiKey = read("OPENAI_API_KEY");
  if (apiKey && /[^ -~]/.test(apiKey))
    throw new Error("OPENAI_API_KEY holds a line break or another character that no key has. Copy it again.");
  const [organization, project] = [read("OPENAI_ORG_ID"), read("OPENAI_PROJECT_ID")];
  return {
    model,
    baseUrl: baseUrlOf(read("OPENAI_BASE_URL") ?? DEFAULT_BASE_URL),
    apiKey,
    headers: {
      ...(organization && { "openai-organization": organization }),
      ...(project && { "openai-project": project }),
    },
    deadlineMs: Math.ceil(seconds * 1000),
  };
}
