import ipaddr from "ipaddr.js";

/** The name by which a command reaches the worker's own loopback. */
export const WORKER_HOST = "host.caper.internal";

export type AddressClass = "public" | "loopback" | "private" | "link-local" | "reserved";
type Address = ipaddr.IPv4 | ipaddr.IPv6;

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");
const NAT64 = ipaddr.parseCIDR("64:ff9b::/96");
const NAME = /^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$/;

/**
 * The one spelling of a name or address, so that `0x7f.1` or `EXAMPLE.com.` cannot slip past a rule.
 * Undefined for anything that is neither.
 */
export function normaliseHost(text: string): string | undefined {
  const bare = text.replace(/^\[(.*)\]$/, "$1");
  if (/[\s/\\@?#%]/.test(bare)) return undefined;
  try {
    const { hostname } = new URL(bare.includes(":") ? `http://[${bare}]` : `http://${bare}`);
    if (hostname.startsWith("[")) return ipaddr.process(hostname.slice(1, -1)).toString();
    const name = hostname.replace(/\.$/, "");
    return name.length <= 253 && NAME.test(name) ? name : undefined;
  } catch {
    return undefined;
  }
}

/** For a normalised host. */
export function isAddress(host: string): boolean {
  return host.includes(":") || /^\d+\.\d+\.\d+\.\d+$/.test(host);
}

/** For a normalised host. Resolves no name. */
export function isLoopbackHost(host: string): boolean {
  if (isAddress(host)) return classifyAddress(host) === "loopback";
  return host === "localhost" || host.endsWith(".localhost");
}

/** An IPv6 address that only wraps an IPv4 one leads where that one does. */
function unwrap(text: string): Address {
  const address = ipaddr.process(text);
  if (address.kind() === "ipv4") return address;
  const bytes = address.toByteArray();
  if (address.match(NAT64)) return ipaddr.fromByteArray(bytes.slice(12));
  return address.range() === "6to4" ? ipaddr.fromByteArray(bytes.slice(2, 6)) : address;
}

export function classifyAddress(text: string): AddressClass {
  if (!ipaddr.isValid(text)) return "reserved";
  const address = unwrap(text);
  switch (address.range()) {
    case "unicast":
      return address.kind() === "ipv4" || address.match(GLOBAL_IPV6) ? "public" : "reserved";
    // Linux delivers a connection to the unspecified address to the machine itself.
    case "unspecified":
    case "loopback":
      return "loopback";
    case "private":
    case "carrierGradeNat":
    case "uniqueLocal":
      return "private";
    case "linkLocal":
      return "link-local";
    default:
      return "reserved";
  }
}

export interface AddressRange {
  base: string;
  bits: number;
  contains(address: string): boolean;
}

/** Reads `10.0.0.0/8`, or a single address as the range of only itself. */
export function parseRange(text: string): AddressRange | undefined {
  const host = normaliseHost(text);
  const cidr = host && isAddress(host) ? `${host}/${host.includes(":") ? 128 : 32}` : text;
  if (!ipaddr.isValidCIDR(cidr)) return undefined;
  const [base, bits] = ipaddr.parseCIDR(cidr);
  return {
    base: base.toString(),
    bits,
    contains: (address) =>
      [ipaddr.process(address), unwrap(address)].some((form) => form.kind() === base.kind() && form.match(base, bits)),
  };
}
