const HOST = String.raw`[a-z\d](?:[\w.-]*[a-z\d])`;
const AS_URL = new RegExp(String.raw`^[a-z][a-z+]*://(?:[^/]*@)?(${HOST}|\[[\da-f:]+\])(?::\d*)?/(.+)$`, "i");
/** git's short form for SSH, `git@host:path`. */
const AS_SCP = new RegExp(String.raw`^(?:[^/@:]+@)?(${HOST}|\[[\da-f:]+\]):(?!//)(.+)$`, "i");
const AS_NAME = new RegExp(String.raw`^((?=[^/]*\.)${HOST})/(.+)$`, "i");
const LOCAL = "file://";

/** Hosts that serve one repository under several addresses. */
const SPELLINGS: [RegExp, string][] = [
  [/^(?:www|ssh|altssh)\.(github\.com|gitlab\.com|bitbucket\.org)\//, "$1/"],
  [/^(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com\/v3\//, "dev.azure.com/"],
  [/^([^/.]+)\.visualstudio\.com\/(?:defaultcollection\/)?/, "dev.azure.com/$1/"],
  [/^(dev\.azure\.com\/[^/]+)\/_git\/([^/]+)$/, "$1/$2/$2"],
  [/^(dev\.azure\.com\/.+)\/_git\//, "$1/"],
  // Bitbucket Data Center, over HTTPS.
  [/^([^/]+)\/scm\/(?=[^/]+\/[^/]+$)/, "$1/"],
];

export interface Remote {
  host: string;
  path: string;
}

/** Any of git's ways to write a remote's address, without its user, password and port. */
export function parseRemote(address: string): Remote | undefined {
  const [, host, path] = AS_URL.exec(address) ?? AS_SCP.exec(address) ?? [];
  return host && path ? { host, path } : undefined;
}

function plainPath(path: string): string {
  const names: string[] = [];
  const decoded = path
    .replace(/[?#].*/s, "")
    .replace(/%([2-7][\da-f])/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
  for (const name of decoded.split("/")) {
    if (name === "..") names.pop();
    else if (name !== "" && name !== ".") names.push(name);
  }
  return names.join("/").replace(/\/?\.git$/i, "");
}

/** The one name of a repository, however it was cloned, such as `github.com/acme/payments`. */
export function nameOf({ host, path }: Remote): string | undefined {
  if (plainPath(path) === "") return undefined;
  const name = SPELLINGS.reduce(
    (text, [from, to]) => text.replace(from, to),
    `${host}/${plainPath(path)}`.toLowerCase(),
  );
  // Without a dot, the host would read as a folder.
  return host.includes(".") ? name : name.replace("/", ":");
}

/** Of a repository that is reached as a folder, as on a shared disk. */
export function localName(path: string): string {
  return `${LOCAL}/${plainPath(path)}`;
}

/** What an admin types for a repository, or for all those of one owner. */
export function repositoryName(typed: string): string | undefined {
  if (typed.startsWith(`${LOCAL}/`)) return localName(typed.slice(LOCAL.length));
  const [, host, path] = AS_NAME.exec(typed) ?? [];
  const remote = host && path ? { host, path } : parseRemote(typed);
  return remote && nameOf(remote);
}

/** A policy covers a folder, a repository, or by default everything. */
export function isRepository(scope: string): boolean {
  return scope !== "" && !scope.startsWith("/");
}
