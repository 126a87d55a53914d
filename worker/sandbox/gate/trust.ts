import { chmodSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { createSecureContext, type SecureContext } from "node:tls";
import { sha256 } from "@/lib/domain/common/sha256";
import { CERTIFICATE_VARIABLE, readCertificates, toJavaStore } from "@/lib/machine/certificates";
import type { Trust } from "@/worker/channel/gate-messages";

type Environment = Record<string, string>;

/** Within the sandbox's `/dev`. */
const FOLDER = "caper/trust";
/** Clients that bring their own list of authorities, and so never see the system's. */
const ALWAYS_SET = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"];

/** Makes a session's programs trust the gate's authority besides whatever they trust already. */
export class SandboxTrust {
  /** What takes the place of each Java installation's store. */
  readonly javaStore: Buffer;
  private readonly extended = new Map<string, { path: string; certificates: string[] }>();
  private upstream: { own: string; context: SecureContext } | undefined;

  constructor(
    readonly settings: Trust,
    private readonly devices: string,
  ) {
    const all = settings.roots + settings.authority;
    this.javaStore = toJavaStore(all);
    mkdirSync(`${devices}/${FOLDER}`);
    this.provide("all.pem", all);
    this.provide("authority.pem", settings.authority);
  }

  /** `root` is where the supervisor finds the command's files. */
  variablesFor(env: Environment, root: string): Environment {
    const named = Object.entries({ ...this.settings.variables, ...env }).flatMap(([name, path]) => {
      const copy = CERTIFICATE_VARIABLE.test(name) ? this.extend(path, root) : undefined;
      return copy ? [[name, copy.path]] : [];
    });
    return {
      ...Object.fromEntries(ALWAYS_SET.map((name) => [name, `/dev/${FOLDER}/all.pem`])),
      NODE_EXTRA_CA_CERTS: `/dev/${FOLDER}/authority.pem`,
      ...Object.fromEntries(named),
    };
  }

  /** The machine's authorities, and those in the files that the caller's own variables name. */
  upstreamFor(givenEnv: Environment, root: string): () => SecureContext {
    const { roots, authority } = this.settings;
    const named = Object.entries(givenEnv).flatMap(([name, path]) =>
      CERTIFICATE_VARIABLE.test(name) ? [this.extend(path, root)?.certificates ?? []] : [],
    );
    let context: SecureContext | undefined;
    return () => {
      if (context) return context;
      const own = [...new Set(named.flat())].filter((one) => one !== authority && !roots.includes(one)).join("");
      if (this.upstream?.own !== own) this.upstream = { own, context: createSecureContext({ ca: roots + own }) };
      context = this.upstream.context;
      return context;
    };
  }

  /** Only certificates are copied, since a link there could lead to a file that the command must not see. */
  private extend(path: string, root: string): { path: string; certificates: string[] } | undefined {
    const version = path.startsWith("/") ? versionOf(root + path) : undefined;
    if (!version) return undefined;
    const key = sha256(`${path} ${version}`).slice(0, 16);
    const known = this.extended.get(key);
    if (known) return known;
    const certificates = readCertificates(root + path);
    const content = [...new Set([...certificates, this.settings.authority])].join("");
    const copy = { path: this.provide(`${key}.pem`, content), certificates };
    this.extended.set(key, copy);
    return copy;
  }

  private provide(name: string, content: string): string {
    writeFileSync(`${this.devices}/${FOLDER}/${name}`, content);
    for (const path of [FOLDER, `${FOLDER}/${name}`])
      chmodSync(`${this.devices}/${path}`, path === FOLDER ? 0o755 : 0o644);
    return `/dev/${FOLDER}/${name}`;
  }
}

function versionOf(path: string): string | undefined {
  try {
    const { size, mtimeMs } = statSync(path);
    return `${size} ${mtimeMs}`;
  } catch {
    return undefined;
  }
}
