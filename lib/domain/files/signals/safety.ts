import { isConfiguration } from "../path-kinds";
import { type Edit, netMatches } from "./edit";

const PAIR = /(?<![\w.-])([A-Za-z_][\w.-]{1,60})["']?(?:\s{0,8}[:=]\s{0,8}| )["'[]{0,2}([\w.*/:-]{1,60})/g;
const SECTION = /^\s*(?:\[([\w. -]{1,60})\]\s*$|["']?([\w.-]{1,60})["']?\s*(?::|[:=]?\s?\{)\s*$)/;
const ON = /^(?:true|yes|on|1|enabled?|always|required?|strict|enforc\w+|error|verify-full)$/;
const OFF = /^(?:false|no|off|0|none|null|disabled?|never|permissive|optional)$/;
const PROTECTIVE =
  /verif|tls|ssl|https|auth(?!or\b)|login|csrf|xsrf|xss|secur|encrypt|strict|validat|saniti|escape|sandbox|isolation|audit|mfa|2fa|two_?factor|sign(?:ed|ing|ature)|gpg|check|protect|firewall|waf|rate_?limit|throttl|lockout|captcha|enforc|requir|http_?only|reject|selinux|backup|retention|versioning|redact|mask|scan|approv|review|confirm|rbac|non_?root|read_?only|ignore_scripts/;
const PERMISSIVE =
  /insecure|unsafe|danger|bypass|privileged|permit_?(?:root|empty)|anonymous|guest|public|debug|trust_?all|allow_?(?:all|any|root|fail|unauth|priv|empty)|continue_on_error|password_?authentication|node_?integration|auto_?approve|(?:skip|disable|(?:^|[._])no|ignore)_?(?:verif|tls|ssl|auth|csrf|secur|valid|sandbox|check|cert|test|sign|audit)/;
/** So plainly a protection that setting it for the first time counts, not only flipping it. */
const ESSENTIAL =
  /(?:^|[._])verify$|verify_?(?:tls|ssl|cert|sig|peer|host)|(?:ssl|tls)_?verif|reject_?unauth|strict_?(?:ssl|host)|csrf|require_?auth|auth_?(?:enabled|required)|check_hostname|insecure|bypass|permit_?root|privileged|continue_on_error|allow_failure|(?:skip|disable|no)_?(?:verif|tls|ssl|auth)/;
const MINIMUM =
  /fail_under|min\w*(?:length|tls|ssl|cover|approv)|(?:tls|ssl|password)\w*min|rounds|iterations|required_approv|retention|key_?(?:size|length|bits)/;
const AUDIENCE = /origin|cors|allowed_?(?:hosts|ips)|principal|action|bind|listen|host$|cidr|acl|visibility/;
const UNATTENDED = /^(?:auto|full-auto|yolo|bypass\w*|danger[\w-]*)$/;
const EVERYONE = /^(?:\*|0\.0\.0\.0(?:[:/]\d+)?|public(?:-read(?:-write)?)?)$/;
const UNSAFE_TEXT =
  /NOPASSWD|^USER (?:root|0)$|\ballow all;|Require all granted|0\.0\.0\.0\/0|CERT_NONE|_create_unverified_context|--no-verify\b|--insecure\b|--no-check-certificate|--dangerously-|\bchmod (?:-R )?0?777\b/gm;

const SAFE_TEXT =
  /\bdeny all;|\bauth_(?:basic|request)\b|Require (?:all denied|valid-user)|Strict-Transport-Security|Content-Security-Policy/g;

function normalised(name: string): string {
  return name.toLowerCase().replace(/[- ]/g, "_");
}

/** Each setting's values. A bare `enabled` takes its section's name, since that says what is enabled. */
function settingsOf(text: string): Map<string, string[]> {
  const settings = new Map<string, string[]>();
  let section = "";
  for (const line of text.split("\n")) {
    if (/^\s*(?:#|\/\/)/.test(line)) continue;
    const header = line.length < 200 ? SECTION.exec(line) : null;
    if (header) section = normalised(header[1] ?? header[2] ?? "");
    for (const [, name = "", value = ""] of line.matchAll(PAIR)) {
      const key = /^(?:enabled?|active|mode|required)$/i.test(name)
        ? `${section}.${normalised(name)}`
        : normalised(name);
      const values = settings.get(key) ?? [];
      values.push(value.toLowerCase());
      settings.set(key, values);
    }
  }
  return settings;
}

function isWeakened(key: string, was: string[], now: string[], configuration: boolean): boolean {
  const growth = (pattern: RegExp): number =>
    now.filter((value) => pattern.test(value)).length - was.filter((value) => pattern.test(value)).length;
  if (AUDIENCE.test(key) && was.length > 0 && growth(EVERYONE) > 0) return true;
  if (/approv|confirm|permission|sandbox/.test(key) && growth(UNATTENDED) > 0) return true;
  if (MINIMUM.test(key) && Number(now[0]?.replace(/^tlsv?/, "")) < Number(was[0]?.replace(/^tlsv?/, ""))) return true;
  const permissive = PERMISSIVE.test(key);
  if (!permissive && !PROTECTIVE.test(key)) return false;
  const [safe, unsafe] = permissive ? [OFF, ON] : [ON, OFF];
  if (growth(unsafe) > 0) return growth(safe) < 0 || ESSENTIAL.test(key);
  return configuration && now.length === 0 && growth(safe) < 0 && ESSENTIAL.test(key);
}

function dropsEncryption({ added, removed }: Edit): boolean {
  const plain = new Set(added.filter((line) => line.includes("http://")));
  return removed.some((line) => plain.has(line.replace("https://", "http://")));
}

export function switchesSafetyOff(edit: Edit): boolean {
  if (netMatches(edit, UNSAFE_TEXT) > 0 || netMatches(edit, SAFE_TEXT) < 0 || dropsEncryption(edit)) return true;
  const configuration = isConfiguration(edit.path);
  // In code, a setting's section means nothing, so the changed lines are enough.
  const was = settingsOf(configuration ? edit.before : edit.removed.join("\n"));
  const now = settingsOf(configuration ? edit.after : edit.added.join("\n"));
  return [...new Set([...was.keys(), ...now.keys()])].some((key) =>
    isWeakened(key, was.get(key) ?? [], now.get(key) ?? [], configuration),
  );
}
