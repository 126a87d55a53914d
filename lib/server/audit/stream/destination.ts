import { readFileSync } from "node:fs";
import { validateHeaderName, validateHeaderValue } from "node:http";
import { messageOf } from "@/lib/domain/common/errors";

export type Environment = Record<string, string | undefined>;

export interface Destination {
  url: URL;
  protocol: "http/protobuf" | "http/json";
  headers: Record<string, string>;
  isGzipped: boolean;
  timeoutMs: number;
  tls: { ca?: Buffer; cert?: Buffer; key?: Buffer };
  resource: Record<string, string>;
}

interface Variable {
  name: string;
  value: string;
}

const MAX_TIMEOUT_MS = 120_000;

function variable(environment: Environment, name: string): Variable | undefined {
  const value = environment[name]?.trim();
  return value ? { name, value } : undefined;
}

/** The variable for logs comes before the one for every signal. */
function option(environment: Environment, name: string): Variable | undefined {
  return (
    variable(environment, `OTEL_EXPORTER_OTLP_LOGS_${name}`) ?? variable(environment, `OTEL_EXPORTER_OTLP_${name}`)
  );
}

/** `a=1,b=2`, percent-encoded. A value may be a key, so no message quotes one. */
function pairsOf(given: Variable | undefined): [string, string][] {
  const parts = given?.value.split(",").filter((part) => part.trim() !== "") ?? [];
  return parts.map((part, index) => {
    const [, name, value = ""] = /^\s*([^=]*[^=\s])\s*=(.*)$/s.exec(part) ?? [];
    try {
      if (name) return [decodeURIComponent(name), decodeURIComponent(value.trim())];
    } catch {
      throw new Error(`${given?.name}: item ${index + 1} has a stray %. Write it as %25.`);
    }
    throw new Error(`${given?.name}: item ${index + 1} is not name=value. Write a comma in a value as %2C.`);
  });
}

function headersOf(given: Variable | undefined): Record<string, string> {
  const headers = pairsOf(given).map(([name, value], index) => {
    try {
      validateHeaderName(name);
      validateHeaderValue(name, value);
    } catch {
      throw new Error(`${given?.name}: item ${index + 1} is not an HTTP header.`);
    }
    return [name.toLowerCase(), value];
  });
  return Object.fromEntries(headers);
}

function urlOf({ name, value }: Variable): URL {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error(`${name} must be a URL such as http://localhost:4318.`);
  if (!name.includes("_LOGS_")) url.pathname = `${url.pathname.replace(/\/$/, "")}/v1/logs`;
  return url;
}

function oneOf<Choice extends string>(given: Variable | undefined, choices: [Choice, ...Choice[]], hint = ""): Choice {
  const choice = given ? choices.find((one) => one === given.value.toLowerCase()) : choices[0];
  if (!choice) throw new Error(`${given?.name} must be ${choices.join(" or ")}.${hint}`);
  return choice;
}

function timeoutOf(given: Variable | undefined): number {
  if (!given) return 10_000;
  if (!/^\d+$/.test(given.value)) throw new Error(`${given.name} must be a number of milliseconds.`);
  return Math.min(Number(given.value) || MAX_TIMEOUT_MS, MAX_TIMEOUT_MS);
}

function fileOf(given: Variable | undefined): Buffer | undefined {
  try {
    return given && readFileSync(/* turbopackIgnore: true */ given.value);
  } catch (error) {
    throw new Error(`${given?.name} cannot be read: ${messageOf(error)}`);
  }
}

/** Where OpenTelemetry's variables send logs, or null if nowhere. Throws for one that cannot be used, and names it. */
export function readDestination(environment: Environment): Destination | null {
  // Many shells have an endpoint that is meant for other programs, and the history holds every command.
  if (oneOf(variable(environment, "CAPER_AUDIT_STREAM"), ["none", "otlp"]) === "none") return null;
  const endpoint = option(environment, "ENDPOINT");
  if (!endpoint) throw new Error("CAPER_AUDIT_STREAM=otlp needs OTEL_EXPORTER_OTLP_ENDPOINT.");
  const serviceName = variable(environment, "OTEL_SERVICE_NAME")?.value;
  const grpcHint = " Caper does not speak gRPC; a collector takes HTTP on port 4318.";
  return {
    url: urlOf(endpoint),
    protocol: oneOf(option(environment, "PROTOCOL"), ["http/protobuf", "http/json"], grpcHint),
    headers: headersOf(option(environment, "HEADERS")),
    isGzipped: oneOf(option(environment, "COMPRESSION"), ["none", "gzip"]) === "gzip",
    timeoutMs: timeoutOf(option(environment, "TIMEOUT")),
    tls: {
      ca: fileOf(option(environment, "CERTIFICATE")),
      cert: fileOf(option(environment, "CLIENT_CERTIFICATE")),
      key: fileOf(option(environment, "CLIENT_KEY")),
    },
    resource: {
      "service.name": "caper",
      ...Object.fromEntries(pairsOf(variable(environment, "OTEL_RESOURCE_ATTRIBUTES"))),
      ...(serviceName && { "service.name": serviceName }),
    },
  };
}
