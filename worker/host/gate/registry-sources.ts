import { execFile } from "node:child_process";
import { mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import type { Destination } from "@/lib/domain/network/connection";
import { destinationOfUrl } from "@/lib/domain/network/urls";
import type { Environment } from "@/lib/machine/proxy/settings";
import { gradleRepositories, mavenRepositories } from "./java-registries";

/** Null when the tool is there but did not answer in time, which is then not remembered as "none". */
type Source = (env: Environment, home: string) => Promise<Destination[] | null>;

const TOOL_TIMEOUT_MS = 30_000;

const PIP_SCRIPT = `
from pip._internal.commands import create_command
from pip._internal.models.index import PyPI
options, _ = create_command("install").parse_args([])
indexes = [] if options.no_index else [options.index_url, *options.extra_index_urls]
print(*indexes, *options.find_links)
if PyPI.simple_url in [url.rstrip("/") for url in indexes]:
    print("https://" + PyPI.file_storage_domain)
`;

/** It runs in `/`, so that no project's configuration, which an agent can edit, has a say. */
function ask(tool: string, args: string[], env: Environment): Promise<{ stdout: string; stderr: string } | null> {
  return new Promise((resolve) => {
    const options = { cwd: "/", env: env as NodeJS.ProcessEnv, timeout: TOOL_TIMEOUT_MS };
    execFile(tool, args, options, (error, stdout, stderr) => resolve(error?.killed ? null : { stdout, stderr }));
  });
}

function urlsIn(text: string): Destination[] {
  return (text.match(/https?:\/\/[^\s,|"']+/g) ?? []).flatMap((url) => destinationOfUrl(url) ?? []);
}

function lines(text: string, pattern: RegExp): string {
  return (text.match(pattern) ?? []).join("\n");
}

function readOrEmpty(path: string): Promise<string> {
  return readFile(path, "utf8").catch(() => "");
}

export function cargoHome(env: Environment, home: string): string {
  return env.CARGO_HOME ?? join(home, ".cargo");
}

const npm: Source = async (env) => {
  const answer = await ask("npm", ["config", "list", "--json"], { ...env, npm_config_update_notifier: "false" });
  return answer && urlsIn(lines(answer.stdout, /^\s*"(@[^"]+:)?registry":.*$/gm));
};

const pip: Source = async (env) => {
  const answer = await ask("python3", ["-c", PIP_SCRIPT], env);
  return answer && urlsIn(answer.stdout);
};

const go: Source = async (env) => {
  const answer = await ask("go", ["env", "GOPROXY", "GOSUMDB"], { ...env, GOTOOLCHAIN: "local" });
  if (!answer) return null;
  const [proxies = "", checksums = ""] = answer.stdout.split("\n");
  const [name = "", url] = checksums.split(" ");
  return urlsIn(`${proxies} ${url ?? (name.includes(".") ? `https://${name.split("+")[0]}` : "")}`);
};

const apt: Source = async (env) => {
  const answer = await ask("apt-get", ["indextargets", "--no-release-info", "--format", "$(REPO_URI)"], env);
  return answer && urlsIn(answer.stdout);
};

const cargoIndexSchema = z.object({ dl: z.string() });

/** An index names its download host in a file that cargo keeps once it has used that index. */
async function cargoDownloads(folder: string, indexes: Destination[]): Promise<Destination[]> {
  const names = await readdir(folder).catch(() => []);
  const used = names.filter((name) => indexes.some(({ host }) => name.startsWith(`${host}-`)));
  const texts = await Promise.all(used.map((name) => readOrEmpty(join(folder, name, "config.json"))));
  return texts.flatMap((text) => {
    try {
      return urlsIn(cargoIndexSchema.parse(JSON.parse(text)).dl);
    } catch {
      return [];
    }
  });
}

const cargo: Source = async (env, home) => {
  const root = cargoHome(env, home);
  const files = await Promise.all(["config.toml", "config"].map((name) => readOrEmpty(join(root, name))));
  const variables = Object.entries(env).filter(([name]) => /^CARGO_REGISTRIES_.*_INDEX$/.test(name));
  const configured = urlsIn(
    `${lines(files.join("\n"), /^[^#\n]*\b(index|registry)\s*=\s*["'][^"']+/gm)} ${variables.map(([, url]) => url).join(" ")}`,
  );
  // Cargo has no command that prints its default index, but it logs where it would cache it. That index serves its
  // downloads from a neighbouring host, which only a request to it would reveal.
  const scratch = await mkdtemp(join(tmpdir(), "caper-cargo-"));
  const answer = await ask("cargo", ["info", "--offline", "none"], {
    ...env,
    CARGO_HOME: scratch,
    CARGO_LOG: "cargo::sources::registry=debug",
    RUSTUP_AUTO_INSTALL: "0",
  });
  await rm(scratch, { recursive: true, force: true });
  if (!answer) return null;
  const domain = /\/index\/index\.([a-z0-9.-]+)-[0-9a-f]{16}/.exec(answer.stderr)?.[1];
  const defaults = domain ? [{ host: `*.${domain}`, port: 443 }] : [];
  return [...configured, ...defaults, ...(await cargoDownloads(join(root, "registry/index"), configured))];
};

export function uvSettingsFiles(env: Environment, home: string): string[] {
  return [join(env.XDG_CONFIG_HOME ?? join(home, ".config"), "uv/uv.toml"), "/etc/uv/uv.toml"];
}

/** Its default is pip's. */
const uv: Source = async (env, home) => {
  const settings = (await Promise.all(uvSettingsFiles(env, home).map(readOrEmpty))).join("\n");
  const variables = [env.UV_INDEX, env.UV_DEFAULT_INDEX, env.UV_INDEX_URL, env.UV_EXTRA_INDEX_URL];
  return urlsIn(
    `${lines(settings, /^[ \t]*(?:url|(?:extra-)?index-url)[ \t]*=(?:\s*\[[^\]]*|.*)/gm)} ${variables.join(" ")}`,
  );
};

const maven: Source = async (env, home) => urlsIn(await mavenRepositories(env, home));
const gradle: Source = async (env, home) => urlsIn(await gradleRepositories(env, home));

export const REGISTRY_SOURCES: Source[] = [npm, pip, uv, cargo, go, maven, gradle, apt];
