import { secretValues } from "../secrets/secret-files";
import { isLoopbackHost, normaliseHost, WORKER_HOST } from "./addresses";
import type { Destination } from "./connection";
import { destinationOfUrl } from "./urls";

/** Without a port, the credential is for every port of the host. */
export type CredentialHost = Pick<Destination, "host"> & Partial<Destination>;

/** A host, the secrets that are meant for it, and the text that says so. */
export interface Pairing {
  host: CredentialHost;
  /** `$NAME` stands for a variable that the text refers to. */
  values: string[];
  line: string;
}

const DATABASE_URL = /^(?:jdbc:)?(?:postgres|mysql|mariadb|redis|mongodb|amqp)[\w+]*:/;
const SETTING = /^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(\S*))/gm;
/** `DB_HOST` and `DB_PORT` go with `DB_PASSWORD`, and `PGHOST` with `PGPASSWORD`. */
const PLACE_NAME = /^(PG|\w+?_)(?:API_|BASE_)?(?:HOST|HOSTNAME|URL|URI|ENDPOINT|ADDR)$/;
const SECRET_SUFFIX =
  /^(?:(?:API|ACCESS|AUTH|SECRET|CLIENT|ROOT|SERVICE|ROLE)_)*(?:KEY|TOKEN|SECRET|PASS|PASSWORD|PWD)$/;

function captures(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].flatMap((match) => match[1] ?? []);
}

function valuesIn(text: string): string[] {
  const variables = captures(text, /\$\{(\w+)/g).map((name) => `$${name}`);
  return [...secretValues(text).map(({ value }) => value), ...variables];
}

/** `//host/:_authToken` has no scheme, and npm uses it with either. */
function urlHosts(line: string): CredentialHost[] {
  return captures(line, /((?:https?:)?\/\/[^\s/"']+)/g)
    .flatMap((url) => (url.startsWith("//") ? [`https:${url}`, `http:${url}`] : url))
    .flatMap((url) => destinationOfUrl(url) ?? []);
}

/** A secret on a line with a URL is for that host alone. The others are for every host in the file. */
function byUrls(text: string): Pairing[] {
  const lines = text.split(/\r?\n/).map((line) => ({ line: line.trim(), hosts: urlHosts(line) }));
  const shared = valuesIn(lines.flatMap(({ line, hosts }) => (hosts.length > 0 ? [] : line)).join("\n"));
  return lines.flatMap(({ line, hosts }) =>
    hosts.map((host) => ({ host, line, values: [...valuesIn(line), ...shared] })),
  );
}

/** Each match of `start` begins the entry of the host that it names. */
function bySections(start: RegExp): (text: string) => Pairing[] {
  return (text) => {
    const starts = [...text.matchAll(start)];
    return starts.flatMap((match, index) => {
      const host = normaliseHost(match[1] ?? "");
      const line = text.slice(match.index, starts[index + 1]?.index).trim();
      return host ? [{ host: { host }, line, values: valuesIn(line) }] : [];
    });
  };
}

function byPgpass(text: string): Pairing[] {
  return [...text.matchAll(/^([^:\n]+):(\d+|\*):[^:\n]*:[^:\n]*:(.+)$/gm)].flatMap(
    ([line, name = "", port, value = ""]) => {
      const host = normaliseHost(name);
      return host ? [{ host: { host, port: Number(port) || undefined }, line, values: [value] }] : [];
    },
  );
}

function hostOfSetting(value: string, port: number | undefined): CredentialHost | undefined {
  if (value.includes("://")) return destinationOfUrl(value.replace(/^jdbc:/, ""));
  const host = normaliseHost(value);
  return host ? { host, port } : destinationOfUrl(`tcp://${value}`);
}

/** A URL says nothing about other settings, unless their names differ from its own only in the last word. */
export function pairingsOfSettings(settings: Record<string, string>): Pairing[] {
  const entries = Object.entries(settings);
  return entries.flatMap(([name, value]) => {
    const prefix = PLACE_NAME.exec(name)?.[1];
    const isUrl = /^[\w+:]+:\/\//.test(value);
    if (!prefix && !isUrl) return [];
    const port = Number(settings[`${prefix}PORT`]) || (prefix === "PG" ? 5432 : undefined);
    const host = hostOfSetting(value, port);
    const password = isUrl ? /^[^/]+\/\/[^/:@]*:([^/]+)@/.exec(value)?.[1] : undefined;
    const beside = entries.filter(
      ([other]) => prefix && other.startsWith(prefix) && SECRET_SUFFIX.test(other.slice(prefix.length)),
    );
    const values = [...(password ? [password, value] : []), ...beside.map(([, secret]) => secret)];
    const isCredential = values.length > 0 || DATABASE_URL.test(value);
    return host && isCredential ? [{ host, values, line: `${name}=${value}${isUrl ? "" : ` ${port}`}` }] : [];
  });
}

function byDotEnv(text: string): Pairing[] {
  const settings = [...text.matchAll(SETTING)].map(([, name, double, single, bare]) => [
    name,
    double ?? single ?? bare,
  ]);
  return pairingsOfSettings(Object.fromEntries(settings));
}

/** Only files whose format ties a credential to a host. */
const FORMATS: [path: RegExp, read: (text: string) => Pairing[]][] = [
  [/\/(\.?npmrc|\.yarnrc(\.yml)?|\.pypirc|pip\.conf|\.git-credentials|git\/credentials|\.git\/config)$/, byUrls],
  [/\/[._]netrc$/, bySections(/(?:^|\s)machine\s+(\S+)/g)],
  [/\/gh\/hosts\.yml$/, bySections(/^(\S+):/gm)],
  [/\/\.pgpass$/, byPgpass],
  [/\/\.env(?:rc|[.-][^/]+)?$|\.env$|\/\.dev\.vars$/, byDotEnv],
];

/** What a credentials file says of where its secrets go. */
export function pairingsIn(path: string, content: string): Pairing[] {
  const format = FORMATS.find(([pattern]) => pattern.test(path));
  return format ? format[1](content.replace(/^\uFEFF/, "").replace(/^[ \t]*[#;].*$/gm, "")) : [];
}

/** The hosts that a credentials file is meant to be sent to. */
export function credentialHosts(path: string, content: string): CredentialHost[] {
  return pairingsIn(path, content).map(({ host }) => host);
}

export function isSameHost(own: CredentialHost, { host, port }: Destination): boolean {
  const isLocal = (name: string): boolean => name === WORKER_HOST || isLoopbackHost(name);
  return (own.host === host || (isLocal(own.host) && isLocal(host))) && (own.port ?? port) === port;
}
