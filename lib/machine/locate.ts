import { lookup } from "node:dns/promises";
import { networkInterfaces } from "node:os";
import { classifyAddress, isAddress, isLoopbackHost, normaliseHost, WORKER_HOST } from "@/lib/domain/network/addresses";

const MAX_ADDRESSES = 16;

export async function resolveName(name: string): Promise<string[]> {
  const found = await lookup(name, { all: true });
  return found
    .sort((one, other) => one.family - other.family)
    .flatMap(({ address }) => normaliseHost(address) ?? [])
    .slice(0, MAX_ADDRESSES);
}

/** The addresses of a host that needs no DNS query, and none for any other. */
export function evidentAddresses(host: string): string[] {
  if (isAddress(host)) return [host];
  return host === WORKER_HOST || isLoopbackHost(host) ? ["127.0.0.1", "::1"] : [];
}

export function interfaceAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((entries) =>
    (entries ?? []).flatMap(({ address }) => normaliseHost(address) ?? []),
  );
}

export function isThisMachine(addresses: string[]): boolean {
  if (!addresses.length) return false;
  if (addresses.some((address) => classifyAddress(address) === "loopback")) return true;
  return interfaceAddresses().some((address) => addresses.includes(address));
}

/** Every address of one of Caper's own hosts. None if it does not resolve, and then only its name can be compared. */
export async function addressesOf(host: string): Promise<string[]> {
  const evident = evidentAddresses(host);
  return evident.length ? evident : resolveName(host).catch(() => []);
}
