import { isDistinctive, isPlaceholder, isPublicName, isSecretName } from "./credential-words";
import { findTokens } from "./token-shapes";

export interface SecretVariable {
  name: string;
  /** The secret part of the variable: all of it, or a URL's password. */
  value: string;
  /** Too common to follow by itself, so it is masked only after its name. */
  isWeak: boolean;
  /** The host that the same variable names. */
  host?: string;
}

const SHORTEST_MASKED = 4;
/** The environment is nearly always that of the command before, and the search takes about a millisecond. */
const remembered = new Map<string, SecretVariable[]>();
const MAX_REMEMBERED = 2000;

function secretsIn(name: string, text: string): SecretVariable[] {
  if (isPublicName(name) || isPlaceholder(text) || name.startsWith("BASH_FUNC_")) return [];
  const host = URL.canParse(text) ? new URL(text).hostname.toLowerCase() || undefined : undefined;
  const shaped = findTokens(text).map(({ start, end }) => text.slice(start, end));
  const values = [...shaped, ...(isSecretName(name) ? [text] : [])].filter(isDistinctive);
  if (values.length > 0) return [...new Set(values)].map((value) => ({ name, value, isWeak: false, host }));
  const isWord = text.length >= SHORTEST_MASKED && !/^(?:true|false|none|null)$|^[.~]*\//i.test(text);
  return isSecretName(name) && isWord ? [{ name, value: text, isWeak: true }] : [];
}

/** A variable is secret by its name, or because it holds a known token or a password in a URL. */
export function secretVariablesIn(env: Record<string, string>): SecretVariable[] {
  if (remembered.size > MAX_REMEMBERED) remembered.clear();
  return Object.entries(env).flatMap(([name, text]) => {
    const found = remembered.get(`${name}=${text}`) ?? secretsIn(name, text);
    remembered.set(`${name}=${text}`, found);
    return found;
  });
}
