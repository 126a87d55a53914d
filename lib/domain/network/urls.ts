import { normaliseHost } from "./addresses";
import type { Destination } from "./connection";

const DEFAULT_PORTS: Record<string, number> = {
  "http:": 80,
  "https:": 443,
  "postgres:": 5432,
  "postgresql:": 5432,
  "mysql:": 3306,
  "mariadb:": 3306,
  "redis:": 6379,
  "rediss:": 6379,
  "mongodb:": 27017,
  "amqp:": 5672,
  "amqps:": 5671,
};

export function toDestination(hostText: string, port: number | undefined): Destination | undefined {
  const host = normaliseHost(hostText);
  return host && port && port <= 65535 ? { host, port } : undefined;
}

export function destinationOfUrl(text: string): Destination | undefined {
  try {
    const { hostname, port, protocol } = new URL(text);
    return toDestination(hostname, port ? Number(port) : DEFAULT_PORTS[protocol.replace(/\+.*:/, ":")]);
  } catch {
    return undefined;
  }
}

/** Reads `host:port` or `[address]:port`. */
export function destinationOfAuthority(text: string): Destination | undefined {
  const [, host, port] = /^(\[[^\]]+\]|[^:]+):(\d{1,5})$/.exec(text) ?? [];
  return host ? toDestination(host, Number(port)) : undefined;
}
