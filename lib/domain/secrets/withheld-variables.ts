/** Caper's own settings, and the keys with which coding agents reach their models. */
const WITHHELD_NAME =
  /^(?:CAPER_.*|_caper.*|ANTHROPIC_\w*(?:KEY|TOKEN|HEADERS)|CLAUDE_\w*(?:KEY|TOKEN|PASSPHRASE)|(?:AZURE_)?OPENAI_\w*KEY|CODEX_\w*(?:KEY|TOKEN)|(?:GEMINI|GOOGLE|CURSOR|OPENROUTER)_API_KEY|CURSOR_AUTH_TOKEN|GOOGLE_CLOUD_ACCESS_TOKEN|AWS_BEARER_TOKEN_BEDROCK)$/;
const CAPER_TOKEN = /caper_[0-9a-f]{64}/;

/** A caller's variables without those that no command may have, under their own names or any other. */
export function withoutCredentials(env: Record<string, string | undefined>): Record<string, string> {
  const entries = Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined);
  const isCredential = (name: string): boolean => WITHHELD_NAME.test(name) && /KEY|TOKEN|SECRET/.test(name);
  const values = entries.flatMap(([name, value]) => (isCredential(name) && value.length >= 16 ? [value] : []));
  return Object.fromEntries(
    entries.filter(
      ([name, value]) =>
        !WITHHELD_NAME.test(name) && !CAPER_TOKEN.test(value) && !values.some((secret) => value.includes(secret)),
    ),
  );
}
