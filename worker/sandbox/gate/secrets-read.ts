import type { Connection, Destination } from "@/lib/domain/network/connection";
import { isSameHost, type Pairing, pairingsIn, pairingsOfSettings } from "@/lib/domain/network/credentials";
import { SYSTEM_SSH } from "@/lib/domain/network/process-intent";
import type { Process } from "@/lib/domain/report";
import { holdsSecret, isSecretFile, secretValues } from "@/lib/domain/secrets/secret-files";
import type { SecretVariable } from "@/lib/domain/secrets/secret-variables";
import { toDisplay } from "@/lib/entries/raw-path";
import type { SupervisorEnd } from "@/worker/channel/calls";
import { readWhole } from "@/worker/sandbox/report/content";
import type { SnapshotView } from "@/worker/sandbox/report/observation";
import { encodedForms } from "@/worker/sandbox/report/secrets/encoded-forms";
import type { ShownVariables } from "@/worker/sandbox/run/shown-variables";
import { hashesOf, MAX_SECRET_FILE_BYTES } from "./agent-lines";

export interface SecretsSource {
  workspace: string;
  cwd: string;
  channel: SupervisorEnd;
  view: SnapshotView;
  /** The caller's own variables, without what the session's commands have set. */
  givenEnv: Record<string, string>;
  variables: Pick<ShownVariables, "all" | "shown" | "see" | "seeWrittenFiles">;
  /** The files opened so far and who first opened each: always the same map, which only grows. */
  opened(): Map<string, string | undefined>;
  /** Renames and hard links so far, likewise. */
  moves(): { from: string; to: string }[];
  processChain(processId: string): Process[];
}

interface SecretFile {
  path: string;
  /** Those that no agent wrote. */
  pairings: Pairing[];
  holdsSecret: boolean;
  isRead: boolean;
  isSshIdentity: boolean;
}

interface Value extends Pick<SecretVariable, "name" | "value" | "host"> {
  forms: Buffer[];
}

type Place = Destination & Pick<Connection, "via">;

/** A file with more still counts as read. */
const MAX_VALUES_IN_FILE = 200;
const SETTING_NAME = /^[\s-]*(?:export\s+)?["']?(?:\/\/\S*:)?([A-Za-z_][\w.-]{0,59})["']?\s*[=:](?!\/\/)/;

function formsOf(value: string): Buffer[] {
  const escaped = [JSON.stringify(value).slice(1, -1), new URLSearchParams({ "": value }).toString().slice(1)];
  // A host name is in lower case.
  const others = new Set([...escaped, ...(value.length >= 12 ? [value.toLowerCase()] : [])]);
  others.delete(value);
  return [...encodedForms(value), ...[...others].map((form) => Buffer.from(form))];
}

/** The secrets within a command's reach: which it has read, what their values are, and whose they are. */
export class SecretsRead {
  private readonly files = new Map<string, SecretFile | undefined>();
  private readonly values: Value[] = [];
  private ofVariables: Pairing[] | undefined;
  private longestForm = 0;
  private unseen: Iterator<[string, string | undefined]> | undefined;
  private seen = 0;
  /** For each path that a move or link made, where it was before the command. */
  private readonly origins = new Map<string, string>();
  private movesSeen = 0;
  private catchingUp = Promise.resolve();

  constructor(private readonly source: SecretsSource) {}

  /** Looks at each newly opened path once. After one failure it always rejects, since a secret may have been missed. */
  catchUp(): Promise<void> {
    this.catchingUp = this.catchingUp.then(() => this.learn());
    return this.catchingUp;
  }

  /** Those that were read, and that this destination has no business receiving. */
  foreignTo(place: Place, process: string | undefined): string[] {
    const variables = this.source.variables
      .shown()
      .filter((variable) => !this.isOwn({ ...variable, name: `$${variable.name}` }, place));
    const files = this.known()
      .filter(({ isRead, holdsSecret }) => isRead && holdsSecret)
      .filter(({ pairings }) => place.via === "listen" || !pairings.some(({ host }) => isSameHost(host, place)))
      .filter(({ isSshIdentity }) => !(isSshIdentity && this.isUnderSsh(process)))
      .map(({ path }) => toDisplay(path));
    return [...files, ...new Set(variables.map(({ name }) => `$${name}`))];
  }

  /** The names of those whose values are in these bytes, and are not this destination's own. */
  carriedIn(content: readonly Buffer[], place: Place): string[] {
    const carried = this.values.filter(
      (secret) =>
        content.some((bytes) => secret.forms.some((form) => bytes.includes(form))) && !this.isOwn(secret, place),
    );
    for (const { value } of carried) this.source.variables.see(Buffer.from(value));
    return [...new Set(carried.map(({ name }) => name))];
  }

  isIn(text: string): boolean {
    return this.values.some(({ forms }) => forms.some((form) => Buffer.from(text).includes(form)));
  }

  /** Gives each chunk of a stream with the end of the one before, since a value can be split between two. */
  overlapping(): (chunk: Buffer) => Buffer {
    let tail = Buffer.of();
    return (chunk) => {
      if (this.longestForm === 0) return chunk;
      const joined = Buffer.concat([tail, chunk]);
      tail = joined.subarray(-this.longestForm);
      return joined;
    };
  }

  private known(): SecretFile[] {
    return [...this.files.values()].flatMap((file) => file ?? []);
  }

  private isOwn({ name, value, host }: Omit<Value, "forms">, place: Place): boolean {
    if (place.via === "listen") return false;
    if (host !== undefined && isSameHost({ host }, place)) return true;
    // One value may go by several names, as when a file's token is a variable too.
    const names = [name, ...this.values.filter((other) => other.value === value).map((other) => other.name)];
    const pairings = [...(this.ofVariables ?? []), ...this.known().flatMap((file) => file.pairings)];
    return pairings.some(
      (pairing) => isSameHost(pairing.host, place) && [value, ...names].some((one) => pairing.values.includes(one)),
    );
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

  private async learn(): Promise<void> {
    const { source } = this;
    if (!this.ofVariables) {
      this.ofVariables = pairingsOfSettings(source.givenEnv);
      for (const { name, value, host, isWeak } of source.variables.all)
        if (!isWeak) this.follow(`$${name}`, value, host);
      // A value can also arrive by an earlier command's copy, so the project's own are always known.
      for (const folder of [source.workspace, source.cwd]) await this.load(`${folder}/.env`);
    }
    for (const { from, to } of source.moves().slice(this.movesSeen)) {
      this.origins.set(to, this.originOf(from));
      this.movesSeen++;
    }
    const opened = source.opened();
    // A map's iterator sees later entries, as long as it is never run to its end.
    this.unseen ??= opened.entries();
    for (; this.seen < opened.size; this.seen++) {
      const [path, process] = this.unseen.next().value;
      // A move may have come before the open or after it, so both names count.
      for (const name of [path, this.originOf(path)]) if (isSecretFile(name)) await this.noteRead(name, process);
    }
  }

  private async noteRead(path: string, process: string | undefined): Promise<void> {
    const file = await this.load(path);
    if (!file || file.isRead) return;
    file.isRead = true;
    // ssh signs with a key and never sends it.
    file.isSshIdentity &&= this.isOpenedBySsh(process);
  }

  private readBefore(path: string): string | undefined {
    return readWhole(this.source.view.before(path), MAX_SECRET_FILE_BYTES)?.toString();
  }

  /** From before the command, which therefore cannot name a host of its own choosing. */
  private async load(path: string): Promise<SecretFile | undefined> {
    if (this.files.has(path)) return this.files.get(path);
    const content = this.readBefore(path);
    this.files.set(path, undefined);
    if (content === undefined) return undefined;
    const named = pairingsIn(path, content);
    const written = named.length > 0 ? await this.source.channel.call("findAgentLines", named.flatMap(hashesOf)) : [];
    const file: SecretFile = {
      path,
      pairings: named.filter((pairing) => !hashesOf(pairing).some((hash) => written.includes(hash))),
      holdsSecret: holdsSecret(path, content),
      isRead: false,
      isSshIdentity: content.includes("PRIVATE KEY-----"),
    };
    this.files.set(path, file);
    this.followValuesIn(path, content);
    return file;
  }

  private followValuesIn(path: string, content: string): void {
    // What the project's own template also holds is a default, not a secret.
    const template = (path.includes(".env") && this.readBefore(path.replace(/[^/]*$/, ".env.example"))) || "";
    const values = secretValues(content).filter(({ value, label }) => !label && !template.includes(value));
    for (const value of [...new Set(values.map((found) => found.value))].slice(0, MAX_VALUES_IN_FILE)) {
      const at = content.indexOf(value);
      const setting = SETTING_NAME.exec(content.slice(content.lastIndexOf("\n", at) + 1, at))?.[1];
      const isSafe = setting && !values.some((other) => setting.includes(other.value));
      this.follow(`${isSafe ? setting : "a secret"} in ${toDisplay(path)}`, value);
    }
  }

  private follow(name: string, value: string, host?: string): void {
    const forms = formsOf(value);
    this.values.push({ name, value, host, forms });
    this.longestForm = Math.max(this.longestForm, ...forms.map(({ length }) => length));
  }

  private isOpenedBySsh(process: string | undefined): boolean {
    const opener = process && this.source.processChain(process).find(({ id }) => id === process);
    return !!opener && SYSTEM_SSH.test(opener.executable);
  }
}
