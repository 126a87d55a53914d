import { createHash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { z } from "zod";
import { type Destination, destinationSchema, formatDestination } from "@/lib/domain/network/connection";
import type { Environment } from "@/lib/machine/proxy/settings";
import { javaSettingsFiles } from "./java-registries";
import { cargoHome, REGISTRY_SOURCES, uvSettingsFiles } from "./registry-sources";

const CACHE_FRESH_MS = 7 * 24 * 60 * 60_000;
const cacheSchema = z.object({ fingerprint: z.string(), at: z.number(), registries: z.array(destinationSchema) });

const REGISTRY_VARIABLE =
  /^(npm_config_(@.+:)?registry|COREPACK_NPM_REGISTRY|PIP_(INDEX_URL|EXTRA_INDEX_URL|TRUSTED_HOST|FIND_LINKS|NO_INDEX)|UV_(INDEX|DEFAULT_INDEX|(EXTRA_)?INDEX_URL)|CARGO_REGISTRIES_.+_INDEX|CARGO_REGISTRY_DEFAULT|GO(PROXY|SUMDB|NOPROXY|NOSUMDB|PRIVATE|INSECURE))$/i;
/** Each names a file or folder of configuration or of certificates. */
const PATH_VARIABLE =
  /^(npm_config_(userconfig|cafile)|PIP_(CONFIG_FILE|CERT)|GOENV|CARGO_HTTP_CAINFO|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO)$/i;
const SYSTEM_FILES = ["/etc/pip.conf", "/etc/npmrc", "/etc/apt/sources.list", "/etc/apt/sources.list.d"];

export interface RegistrySettings {
  env: Record<string, string>;
  /** Paths on the worker's machine, which the sandbox needs at the same place. */
  files: string[];
}

/** What a sandbox needs so that package managers use the same registries and certificates there. */
export function registrySettings(env: Environment = process.env, home: string = homedir()): RegistrySettings {
  const variables = Object.entries(env).flatMap(([name, value]) => (value ? [[name, value] as const] : []));
  const paths = variables.filter(([name, value]) => PATH_VARIABLE.test(name) && isAbsolute(value) && existsSync(value));
  const config = env.XDG_CONFIG_HOME ?? join(home, ".config");
  const files = [
    join(home, ".npmrc"),
    join(home, ".pip/pip.conf"),
    join(config, "pip/pip.conf"),
    join(config, "go/env"),
    join(cargoHome(env, home), "config.toml"),
    join(cargoHome(env, home), "config"),
    "/etc/pip.conf",
    ...uvSettingsFiles(env, home),
    ...javaSettingsFiles(env, home),
    ...paths.map(([, path]) => path),
  ];
  return {
    env: Object.fromEntries([...variables.filter(([name]) => REGISTRY_VARIABLE.test(name)), ...paths]),
    files: [...new Set(files)].filter((path) => existsSync(path)),
  };
}

function fingerprintOf(env: Environment, home: string): string {
  const settings = registrySettings(env, home);
  const times = [...settings.files, ...SYSTEM_FILES].map((path) => [
    path,
    statSync(path, { throwIfNoEntry: false })?.mtimeMs,
  ]);
  return createHash("sha256")
    .update(JSON.stringify([settings.env, times, env.PATH, REGISTRY_SOURCES.length]))
    .digest("hex");
}

/**
 * The package registries in the user's own npm, pip, uv, cargo, Go, Maven, Gradle and apt configuration. Asking the tools takes a second
 * or two, so the answer is kept under `caperHome` until that configuration changes.
 */
export async function findRegistries(caperHome: string, env: Environment = process.env): Promise<Destination[]> {
  const home = env.HOME ?? homedir();
  const path = join(caperHome, "cache/registries.json");
  const fingerprint = fingerprintOf(env, home);
  const cache = await readFile(path, "utf8")
    .then((text) => cacheSchema.parse(JSON.parse(text)))
    .catch(() => undefined);
  if (cache?.fingerprint === fingerprint && Date.now() - cache.at < CACHE_FRESH_MS) return cache.registries;

  const answers = await Promise.all(REGISTRY_SOURCES.map((source) => source(env, home)));
  const found = answers.flatMap((answer) => answer ?? []);
  const registries = [...new Map(found.map((registry) => [formatDestination(registry), registry])).values()];
  if (!answers.includes(null)) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, JSON.stringify({ fingerprint, at: Date.now(), registries }));
  }
  return registries;
}
