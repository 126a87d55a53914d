// `caper run` loads this for every command, so it uses nothing but Node.
import { BlockList, isIP } from "node:net";
import { hostname, networkInterfaces } from "node:os";

export type Environment = Record<string, string | undefined>;

export interface Address {
  host: string;
  port: number;
}

export interface UpstreamProxy extends Address {
  secure: boolean;
  authorization: string | undefined;
}

function setting(env: Environment, name: string): string | undefined {
  return env[name]?.trim() || env[name.toUpperCase()]?.trim() || undefined;
}

function bareHost(text: string): string {
  return text.replace(/^\[|\]$|\.$/g, "").toLowerCase();
}

export function addressOf({ hostname, port, protocol }: URL): Address {
  return { host: bareHost(hostname), port: Number(port || (protocol === "https:" ? 443 : 80)) };
}

/** Whether a name, an address or a range such as 10.0.0.0/8 covers the host. A name covers its subdomains. */
function covers(pattern: string, host: string): boolean {
  const [base = "", bits] = pattern.split("/");
  if (!isIP(base)) return pattern === "*" || (!isIP(host) && `.${host}`.endsWith(`.${pattern}`));
  const family = (address: string): "ipv4" | "ipv6" => (isIP(address) === 4 ? "ipv4" : "ipv6");
  const width = isIP(base) === 4 ? 32 : 128;
  if (!isIP(host) || (bits !== undefined && !(/^\d+$/.test(bits) && Number(bits) <= width))) return false;
  const range = new BlockList();
  range.addSubnet(base, Number(bits ?? width), family(base));
  return range.check(host, family(host));
}

function isExempt(noProxy: string, { host, port }: Address): boolean {
  return noProxy.split(/[\s,]+/).some((entry) => {
    const [, name = entry, onlyPort] = /^(\[.+\]|[^:]+):(\d+)$/.exec(entry) ?? [];
    const pattern = bareHost(name.replace(/^\*?\./, ""));
    return pattern !== "" && Number(onlyPort ?? port) === port && covers(pattern, host);
  });
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    // A password with a bare per cent sign.
    return text;
  }
}

/** The proxy that the environment names for this destination. Throws if it cannot be used. */
export function upstreamProxyFor(env: Environment, to: Address, isPlainHttp: boolean): UpstreamProxy | undefined {
  const name = [isPlainHttp ? "http_proxy" : "https_proxy", "all_proxy"].find((one) => setting(env, one));
  const text = name && setting(env, name);
  if (!text || isExempt(setting(env, "no_proxy") ?? "", to)) return undefined;
  const spelled = text.includes("://") ? text : `http://${text}`;
  // The value stays out of the message, since it may hold a password.
  if (!/^https?:/i.test(spelled) || !URL.canParse(spelled))
    throw new Error(
      `${name.toUpperCase()} is not an http:// or https:// URL; change it, or add ${to.host} to NO_PROXY`,
    );
  const url = new URL(spelled);
  const credentials = `${decoded(url.username)}:${decoded(url.password)}`;
  return {
    ...addressOf(url),
    secure: url.protocol === "https:",
    authorization: url.username ? `Basic ${Buffer.from(credentials).toString("base64")}` : undefined,
  };
}

function isThisMachine(host: string): boolean {
  // Node takes milliseconds to parse its first address, which the usual installation should not pay.
  if (host === "127.0.0.1" || host === "localhost") return true;
  const loopback = ["localhost", "127.0.0.0/8", "::1", "0.0.0.0", "::"];
  if (loopback.some((pattern) => covers(pattern, host)) || host === hostname().toLowerCase()) return true;
  return isIP(host) !== 0 && ownAddresses().includes(host);
}

function ownAddresses(): string[] {
  try {
    return Object.values(networkInterfaces()).flatMap((list = []) => list.map(({ address }) => address));
  } catch {
    // An agent's own sandbox may forbid the question.
    return [];
  }
}

/** The proxy for one of Caper's own requests. This machine is always reached directly. */
export function proxyFor(url: URL, env: Environment = process.env): UpstreamProxy | undefined {
  const isPlainHttp = url.protocol === "http:";
  // ALL_PROXY often names a SOCKS proxy that is meant for other programs.
  const isSocks = /^socks/i.test(setting(env, "all_proxy") ?? "");
  const usable = isSocks ? { ...env, all_proxy: undefined, ALL_PROXY: undefined } : env;
  if (!setting(usable, isPlainHttp ? "http_proxy" : "https_proxy") && !setting(usable, "all_proxy")) return undefined;
  const to = addressOf(url);
  return isThisMachine(to.host) ? undefined : upstreamProxyFor(usable, to, isPlainHttp);
}
