const SECRET_NAME =
  /(?:secret|passw(?:or)?d|passphrase|(?:^|_)(?:pass|pwd?|auth|salt|dsn|pat)|token|credentials?|(?:^|_|api|access|private|secret)key)(?:_(?:base|data|id|value|prod|live|\d+))?$/;
const PUBLIC_NAME =
  /public|publishable|^(?:vite|react_app)_|(?:^|_)(?:cache|primary|foreign|sort|partition)_key$|^(?:old)?pwd$/;
const PLACEHOLDER =
  /^[$<{%[(]|\$[{(]|\{\{|^(?:your|my|some|the)[-_ ]|change[-_]?(?:me|this)|placeholder|^x{4,}|^\*+$|\.\.\.|[-_]here$|\[masked\]/i;

/** Whether a variable or field with this name holds a credential, in any spelling: `DB_PASS`, `apiKey`, `auth-token`. */
export function isSecretName(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[-. ]/g, "_")
    .toLowerCase();
  return SECRET_NAME.test(words) && !isPublicName(words);
}

/** Build tools put these into bundles on purpose. */
export function isPublicName(name: string): boolean {
  return PUBLIC_NAME.test(name.toLowerCase());
}

export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value);
}

/** Whether text that contains this value must have got it from the secret. A password such as `postgres` is not. */
export function isDistinctive(value: string): boolean {
  if (value.length < 6 || isPlaceholder(value) || /^(?:\.{0,2}|~)\/[\w./-]*$/.test(value)) return false;
  if (/^[A-Za-z][a-z]*(?:[-_ ][a-z]+)?$|^[\d.]+$/.test(value)) return value.length >= 14;
  return true;
}

/** Long, and mixes letters with digits as generated keys do. */
export function looksRandom(value: string): boolean {
  if (value.length < 16 || /\s|:\/\/|^[./~]|\.[a-z]{2,}(?::\d+)?$/.test(value)) return false;
  return (value.match(/[A-Za-z]\d|\d[A-Za-z]/g)?.length ?? 0) >= 3;
}
