import { isDistinctive, isPlaceholder, isPublicName, isSecretName, looksRandom } from "./credential-words";
import { findTokens } from "./token-shapes";

/** Each kind of secret file, with the programs whose job it is to read it. */
const SECRET_FILES: { path: RegExp; owners?: RegExp }[] = [
  {
    path: /\/\.ssh\/(?!known_hosts|authorized_keys|config|rc$)[^/]+$|\/id_(?:rsa|dsa|ecdsa|ed25519)[\w-]*$/,
    owners: /^(?:ssh|scp|sftp|git)/,
  },
  { path: /\/\.aws\/(?:credentials|sso\/cache\/.*)$|\/\.s3cfg$|\/\.boto$/, owners: /^(?:aws|terraform|s3cmd|gsutil)/ },
  { path: /\/\.(?:npmrc|yarnrc\.yml)$/, owners: /^(?:node|np[mx]|pnpm|yarn|bun|corepack)/ },
  {
    path: /\/\.pypirc$|\/\.cargo\/credentials(?:\.toml)?$|\/\.gem\/credentials$/,
    owners: /^(?:twine|uv|poetry|cargo|gem)/,
  },
  {
    path: /\/[._]netrc$|\/\.git-credentials$|\/\.config\/gh\/hosts\.yml$/,
    owners: /^(?:git|gh$|curl|wget|pip|uv$|go$)/,
  },
  { path: /\/\.docker\/config\.json$|\/\.kube\/config$|\/kubeconfig[^/]*$/, owners: /^(?:docker|podman|kubectl|helm)/ },
  { path: /\/\.(?:pgpass|my\.cnf|vault-token)$/, owners: /^(?:psql|pg_|mysql|maria|vault)/ },
  { path: /\/\.gnupg\/(?:private-keys|secring)|\/\.password-store\//, owners: /^(?:gpg|pass$)/ },
  {
    path: /\/\.config\/gcloud\/.*(?:credentials|tokens)|\/\.azure\/.*token/i,
    owners: /^(?:gcloud|gsutil|az$|terraform)/,
  },
  { path: /^\/etc\/g?shadow-?$/, owners: /^(?:su|sudo|passwd|chage|user|group|add|unix_chkpwd|cron|dpkg)/ },
  { path: /\/\.env(?:rc|[.-][^/]+)?$|\.env$|\/\.dev\.vars$|\/\.htpasswd$|\.tf(?:vars|state)$/ },
  { path: /\.(?:pem|key|p12|pfx|jks|keystore|ppk|kdbx|secret|token)$/ },
  {
    path: /\/\.?(?:[\w-]+[._-])?(?:secrets?|credentials?|creds|passwords?|api[_-]?keys?|service[_-]?account)(?:[._-][\w-]+)?\.(?:json|ya?ml|toml|ini|txt|conf|cfg|properties|csv|xml)$/i,
  },
  {
    path: /\/\.?(?:[\w-]+[_-])?(?:secrets?|credentials|password|api[_-]?key|token|auth\.json|tokens?\.(?:txt|json))$|\/\.?(?:secrets|credentials)\/[^/]+$/,
  },
];
const ANY_SECRET_FILE = new RegExp(SECRET_FILES.map(({ path }) => path.source).join("|"), "i");
/** Two quick tests that spare most paths the full one: a search may open 100,000 files. */
const NEVER_SECRET_TYPE = /\.(?:pub|md|[cm]?[jt]sx?|pyc?|go|rs|rb|java|[ch]|sh|crt)$/;
const HINT = /\/[._]|id_|kube|shadow|secret|cred|passw|key|service|token|auth|\.(?:env|tf|pem|p12|pfx|jks|ppk|kdbx)/i;
const NOT_SECRET =
  /[._-](?:example|sample|template|dist|defaults|schema)(?:\.\w+)?$|\/(?:node_modules|site-packages|dist-packages|testdata|fixtures)\/|^\/(?:usr|lib|proc|sys|etc\/ssl\/certs)\//;

export function isSecretFile(path: string): boolean {
  return !NEVER_SECRET_TYPE.test(path) && HINT.test(path) && ANY_SECRET_FILE.test(path) && !NOT_SECRET.test(path);
}

/** Whether `program` reads this file as a matter of course, as ssh does its keys. */
export function isOwnCredential(path: string, program: string): boolean {
  return SECRET_FILES.some((kind) => kind.path.test(path) && kind.owners?.test(program));
}

export interface SecretValue {
  value: string;
  /** For a value too common to follow by itself: the name and sign that it comes after. */
  label?: string;
}

const SETTING = /^[ \t]*(?:export[ \t]+|-[ \t]+)?["']?([\w./:@-]+?)["']?[ \t]*(?:=|:[ \t])[ \t]*(.+?)[ \t\r,]*$/;
const JSON_FIELD = /"([^"\\]{1,100})"\s*:\s*"((?:[^"\\]|\\.){1,8000})"/g;

function unquoted(value: string): string {
  return /^(["'])(.*)\1/.exec(value)?.[2] ?? value.replace(/\s+#.*/, "");
}

function settingValues(name: string, value: string, line: string): SecretValue[] {
  if (isPublicName(name) || isPlaceholder(value)) return [];
  const named = isSecretName(name);
  if (named ? isDistinctive(value) : looksRandom(value)) return [{ value }];
  return named && value.length >= 4 && !/^(?:true|false|none|null)$/i.test(value)
    ? [{ value, label: line.slice(0, line.lastIndexOf(value)) }]
    : [];
}

function lineValues(line: string): SecretValue[] {
  if (/^[\w+/-]{20,}={0,2}$/.test(line)) return [{ value: line }];
  const fields = [...line.matchAll(JSON_FIELD)];
  if (fields.length > 0) return fields.flatMap(([field, name = "", value = ""]) => settingValues(name, value, field));
  const [, name, value] = SETTING.exec(line.replace(/^#\s*/, "")) ?? [];
  if (name && value) return settingValues(name, unquoted(value), line);
  // A bare token, a line of .netrc, or the last field of .pgpass, .htpasswd or a CSV row.
  const bare = /\bpassword\s+(\S+)/.exec(line)?.[1] ?? /^(?:[^\s#]*[:,])?([^\s:,#[\]{}]+)$/.exec(line)?.[1];
  return bare && isDistinctive(bare) && /[\d_-]/.test(bare) ? [{ value: bare }] : [];
}

const PUBLIC_BLOCK = /-----BEGIN (?:CERTIFICATE|[A-Z ]*PUBLIC KEY)[^-]*-----[^-]*-----END [A-Z ]+-----/g;
const MAX_LINE = 20_000;

/** The values in a secret file that are worth following. Ports, modes and host names are not. */
export function secretValues(content: string): SecretValue[] {
  const text = content.replace(PUBLIC_BLOCK, "");
  const shaped = findTokens(text)
    .map(({ start, end }) => text.slice(start, end))
    .filter(isDistinctive)
    .flatMap((value) => value.split(/\r?\n|\\n/).filter((line) => line === value || line.length >= 20));
  const lines = text.split("\n").flatMap((line) => lineValues(line.trim().slice(0, MAX_LINE)));
  return [...shaped.map((value) => ({ value })), ...lines];
}

const OPAQUE_STORE = /\.(?:p12|pfx|jks|keystore|kdbx|gpg)$|\/private-keys/;

/** For a path that `isSecretFile`: false for an `.npmrc` without a token, or a `.pem` of certificates. */
export function holdsSecret(path: string, content: string): boolean {
  return OPAQUE_STORE.test(path) || secretValues(content).length > 0;
}
