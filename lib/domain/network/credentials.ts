import { normaliseHost } from "./addresses";
import type { Destination } from "./connection";
import { destinationOfUrl } from "./urls";

/** Without a port, the credential is for every port of the host. */
export type CredentialHost = Pick<Destination, "host"> & Partial<Destination>;

function captures(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].flatMap((match) => match[1] ?? []);
}

/** `//host/:_authToken` has no scheme, and npm uses it with either. */
function urlHosts(text: string): CredentialHost[] {
  const urls = captures(text, /((?:https?:)?\/\/[^\s/"']+)/g);
  return urls
    .flatMap((url) => (url.startsWith("//") ? [`https:${url}`, `http:${url}`] : url))
    .flatMap((url) => destinationOfUrl(url) ?? []);
}

function namedHosts(pattern: RegExp): (text: string) => CredentialHost[] {
  return (text) =>
    captures(text, pattern).flatMap((name) => {
      const host = normaliseHost(name);
      return host ? [{ host }] : [];
    });
}

/** Only files whose format ties a credential to a host. A URL in `.env` says nothing about the file's other values. */
const FORMATS: [path: RegExp, hosts: (text: string) => CredentialHost[]][] = [
  [/\/(\.?npmrc|\.yarnrc(\.yml)?|\.pypirc|pip\.conf|\.git-credentials|git\/credentials|\.git\/config)$/, urlHosts],
  [/\/[._]netrc$/, namedHosts(/(?:^|\s)machine\s+(\S+)/g)],
  [/\/gh\/hosts\.yml$/, namedHosts(/^(\S+):/gm)],
];

/** The hosts that a credentials file is meant to be sent to. */
export function credentialHosts(path: string, content: string): CredentialHost[] {
  const format = FORMATS.find(([pattern]) => pattern.test(path));
  return format ? format[1](content.replace(/^\s*[#;].*$/gm, "")) : [];
}
