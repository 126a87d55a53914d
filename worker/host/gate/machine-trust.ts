import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { rootCertificates } from "node:tls";
import { CERTIFICATE_VARIABLE, readCertificates, readJavaStore, SYSTEM_BUNDLES } from "@/lib/machine/certificates";
import type { Environment } from "@/lib/machine/proxy/settings";
import type { Trust } from "@/worker/channel/gate-messages";
import { cargoHome } from "./registry-sources";

function orNothing<Item>(read: () => Item[]): Item[] {
  try {
    return read();
  } catch {
    return [];
  }
}

function entriesOf(folder: string): string[] {
  return orNothing(() => readdirSync(folder).map((name) => join(folder, name)));
}

function realPaths(paths: string[]): string[] {
  return [...new Set(paths.flatMap((path) => orNothing(() => [realpathSync(path)])))];
}

/** The certificate files in the user's own settings, under the variable that overrides each. */
function configuredFiles(env: Environment, home: string): Record<string, string> {
  const config = env.XDG_CONFIG_HOME ?? join(home, ".config");
  const settings: [variable: string, key: string, files: string[]][] = [
    ["npm_config_cafile", "cafile", [join(home, ".npmrc"), "/etc/npmrc"]],
    ["PIP_CERT", "cert", [join(config, "pip/pip.conf"), join(home, ".pip/pip.conf"), "/etc/pip.conf"]],
    ["GIT_SSL_CAINFO", "sslCAInfo", [join(home, ".gitconfig"), join(config, "git/config"), "/etc/gitconfig"]],
    ["CARGO_HTTP_CAINFO", "cainfo", [join(cargoHome(env, home), "config.toml")]],
  ];
  return Object.fromEntries(
    settings.flatMap(([variable, key, files]) => {
      const text = files.flatMap((file) => orNothing(() => [readFileSync(file, "utf8")])).join("\n");
      const path = new RegExp(`^[ \\t]*${key}[ \\t]*=[ \\t]*["']?([/~][^"'\\r\\n]*)`, "im").exec(text)?.[1];
      return path ? [[variable, path.trim().replace(/^~/, home)]] : [];
    }),
  );
}

/** Java reads no variable for this without announcing it, so each installation's own store is replaced in the sandbox. */
function javaStores(env: Environment, home: string): string[] {
  const onPath = realPaths((env.PATH ?? "").split(":").map((folder) => join(folder, "java")));
  const collections = [".sdkman/candidates/java", ".gradle/jdks", ".jdks", ".asdf/installs/java"];
  const installations = [
    ...(env.JAVA_HOME ? [env.JAVA_HOME] : []),
    ...onPath.map((java) => dirname(dirname(java))),
    ...["/usr/lib/jvm", "/opt/java", ...collections.map((folder) => join(home, folder))].flatMap(entriesOf),
  ];
  return realPaths(installations.flatMap((top) => ["lib", "jre/lib"].map((lib) => join(top, lib, "security/cacerts"))));
}

/** Whom the worker's machine trusts, and where its programs look that up. */
export function machineTrust(env: Environment = process.env, home: string = homedir()): Omit<Trust, "authority"> {
  const variables = configuredFiles(env, home);
  const stores = javaStores(env, home);
  const system = SYSTEM_BUNDLES.find((path) => existsSync(path));
  const files = [
    ...(system ? [system] : []),
    ...Object.entries(env).flatMap(([name, path]) => (path && CERTIFICATE_VARIABLE.test(name) ? [path] : [])),
    ...Object.values(variables),
    ...(env.SSL_CERT_DIR?.split(":") ?? []).filter((folder) => folder !== dirname(system ?? "")).flatMap(entriesOf),
  ];
  const roots = [
    ...(system ? [] : rootCertificates.map((root) => `${root}\n`)),
    ...realPaths(files).flatMap(readCertificates),
    ...stores.flatMap(readJavaStore),
  ];
  return { roots: [...new Set(roots)].join(""), variables, javaStores: stores };
}
