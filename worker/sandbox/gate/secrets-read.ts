import { isLoopbackHost, WORKER_HOST } from "@/lib/domain/network/addresses";
import type { Destination } from "@/lib/domain/network/connection";
import { type CredentialHost, credentialHosts } from "@/lib/domain/network/credentials";
import type { Process } from "@/lib/domain/report";
import { holdsSecret, isSecretFile } from "@/lib/domain/secrets/secret-files";
import { toDisplay } from "@/lib/entries/raw-path";
import type { ShownVariables } from "@/worker/sandbox/run/shown-variables";

export interface SecretsSource {
  variables: Pick<ShownVariables, "shown" | "see" | "seeWrittenFiles" | "watchStream">;
  /** The files opened so far and who first opened each: always the same map, which only grows. */
  opened(): Map<string, string | undefined>;
  /** Renames and hard links so far, likewise. */
  moves(): { from: string; to: string }[];
  readBefore(path: string): Buffer | undefined;
  processChain(processId: string): Process[];
}

interface Secret {
  path: string;
  hosts: CredentialHost[];
  isSshIdentity: boolean;
}

const SYSTEM_SSH = /^(\/usr(\/local)?)?\/bin\/ssh$/;

/** The secret files and variables that a command has read so far. Each opened path is looked at once. */
export class SecretsRead {
  private readonly secrets: Secret[] = [];
  private unseen: Iterator<[string, string | undefined]> | undefined;
  private seen = 0;
  /** For each path that a move or link made, where it was before the command. */
  private readonly origins = new Map<string, string>();
  private movesSeen = 0;

  constructor(private readonly source: SecretsSource) {}

  /** Those that this destination has no business receiving. */
  foreignTo({ host, port }: Destination, process: string | undefined): string[] {
    this.catchUp();
    const isLocal = (name: string): boolean => name === WORKER_HOST || isLoopbackHost(name);
    const variables = this.source.variables
      .shown()
      .filter((own) => own.host === undefined || !(own.host === host || (isLocal(own.host) && isLocal(host))));
    const files = this.secrets
      .filter(({ hosts }) => !hosts.some((own) => own.host === host && (own.port ?? port) === port))
      .filter(({ isSshIdentity }) => !(isSshIdentity && this.isUnderSsh(process)))
      .map(({ path }) => toDisplay(path));
    return [...files, ...new Set(variables.map(({ name }) => `$${name}`))];
  }

  private isUnderSsh(process: string | undefined): boolean {
    return !!process && this.source.processChain(process).some(({ executable }) => SYSTEM_SSH.test(executable));
  }

  private originOf(path: string): string {
    for (let end = this.origins.size && path.length; end > 0; end = path.lastIndexOf("/", end - 1)) {
      const origin = this.origins.get(path.slice(0, end));
      if (origin) return origin + path.slice(end);
    }
    return path;
  }

  private catchUp(): void {
    for (const { from, to } of this.source.moves().slice(this.movesSeen)) {
      this.origins.set(to, this.originOf(from));
      this.movesSeen++;
    }
    const opened = this.source.opened();
    // A map's iterator sees later entries, as long as it is never run to its end.
    this.unseen ??= opened.entries();
    for (; this.seen < opened.size; this.seen++) {
      const [path, process] = this.unseen.next().value;
      // A move may have come before the open or after it, so both names count.
      for (const name of [path, this.originOf(path)]) if (isSecretFile(name)) this.consider(name, process);
    }
  }

  private consider(path: string, process: string | undefined): void {
    if (this.secrets.some((secret) => secret.path === path)) return;
    // From before the command, which therefore cannot name a host of its own choosing.
    const content = this.source.readBefore(path)?.toString();
    if (content === undefined || !holdsSecret(path, content)) return;
    // ssh signs with a key and never sends it.
    const isSshIdentity = this.isOpenedBySsh(process) && content.includes("PRIVATE KEY-----");
    this.secrets.push({ path, hosts: credentialHosts(path, content), isSshIdentity });
  }

  private isOpenedBySsh(process: string | undefined): boolean {
    const opener = process && this.source.processChain(process).find(({ id }) => id === process);
    return !!opener && SYSTEM_SSH.test(opener.executable);
  }
}
