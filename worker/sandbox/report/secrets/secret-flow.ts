import { parentOf } from "@/lib/domain/common/paths";
import { isConfiguration, isTest } from "@/lib/domain/files/path-kinds";
import type { SecretEvent } from "@/lib/domain/report";
import { isDistinctive } from "@/lib/domain/secrets/credential-words";
import { maskSpans, mergeSpans } from "@/lib/domain/secrets/mask";
import { holdsSecret, isOwnCredential, isSecretFile, secretValues } from "@/lib/domain/secrets/secret-files";
import { findTokens, type SecretSpan } from "@/lib/domain/secrets/token-shapes";
import { toDisplay } from "@/lib/entries/raw-path";
import { type Change, type ReportContext, writtenFile } from "../change";
import { readChunks, readPart, readText } from "../content";
import { archiveKind, unpack } from "../formats/archives";
import { isSkimmed, textsOf } from "../inspect";
import type { ObservedEntry } from "../observation";
import { encodedForms, findForms } from "./encoded-forms";
import { KnownSecrets } from "./known-secrets";

const MAX_SECRET_FILE_BYTES = 1024 * 1024;
const MAX_NEEDLES = 10_000;
const MAX_EVENTS = 200;
const CHUNK_OVERLAP = 16 * 1024;
const MAX_TOKEN_SCAN_BYTES = 1024 * 1024;
/** These unpack or make keys; they do not leak them. */
const KEY_SOURCES = /^(?:git|tar|unzip|ssh-keygen|openssl|gpg|mkcert)$/;

/** Follows secrets from the files that were read, and from the command's text, into output and written files. */
export class SecretFlow {
  readonly known = new KnownSecrets();
  readonly events: SecretEvent[] = [];
  /** The files into which a secret was copied. */
  readonly leaks = new Set<string>();
  masked = 0;
  /** Each secret file that was read, with the first process to read it. */
  private readonly readers = new Map<string, string | undefined>();
  private settings?: [path: string, text: string][];
  private readonly recorded = new Set<string>();

  constructor(
    changes: Change[],
    private readonly context: ReportContext,
  ) {
    const { opened, moves, workspace, cwd, view } = context.observation;
    for (const [path, process] of opened) this.noteRead(path, process);
    for (const { from, process } of moves) this.noteRead(from, process);
    // A value can also arrive by a variable, git's history or a hard link, so the project's own are always known.
    for (const path of new Set([`${workspace}/.env`, `${cwd}/.env`])) {
      const entry = view.before(path);
      const alias =
        entry && entry.links > 1 ? [...opened].find(([other]) => view.before(other)?.inode === entry.inode) : undefined;
      if (alias) this.noteRead(path, alias[1]);
      else if (!this.readers.has(path)) this.learn(path, entry, false);
    }
    for (const { path, after, bulk } of changes) if (!bulk && isSecretFile(path)) this.learn(path, after, false);
    this.learnVariables();
    this.learnTyped();
  }

  /** Searches everything written, folded or not, for the values that were read. */
  followIntoFiles(changes: Change[]): void {
    if (this.readers.size === 0) {
      this.followVariables(changes);
      return;
    }
    const { tree, budget } = this.context;
    const foreign = [...this.readers].some(
      ([path, process]) => !isOwnCredential(path, tree.installedName(process)) && !tree.isInstaller(process),
    );
    for (const change of changes) {
      const file = writtenFile(change);
      // A package manager that read only its own token wrote the packages it fetched.
      if (!foreign && change.bulk && (change.bulk.kind === "git" || tree.isInstaller(change.process))) continue;
      if (!budget.hasTimeFor("search every written file for secrets")) return;
      const stillSecret = change.kind === "renamed" && isSecretFile(change.path);
      const found = file && !stillSecret ? this.secretsIn(file, change) : new Map<string, SecretSpan>();
      if (found.size > 0 && change.before && change.kind !== "renamed") {
        for (const old of this.secretsIn(change.before, change).keys()) found.delete(old);
      }
      for (const span of [...found.values(), ...(change.before ? [] : this.known.findValues(change.short))]) {
        if (span.certain && span.source !== change.path) this.noteCopy(change, span);
      }
    }
  }

  /** Nearly every command has a secret variable, so where no secret file was read the search is a quick one. */
  private followVariables(changes: Change[]): void {
    const { observation, budget } = this.context;
    const followed = observation.secretVariables.filter(({ isWeak }) => !isWeak);
    const searches = followed.map(({ name, value }) => ({ source: `$${name}`, forms: encodedForms(value) }));
    for (const change of searches.length > 0 ? changes : []) {
      const file = writtenFile(change);
      const isFetched = change.bulk && (change.bulk.kind === "git" || this.context.tree.isInstaller(change.process));
      if (!file || isFetched) continue;
      if (!budget.hasTimeFor("search every written file for secrets")) return;
      const sourcesIn = (entry: ObservedEntry | undefined): string[] =>
        findForms(entry, searches, { plainOnly: isSkimmed(change) });
      const found = sourcesIn(file);
      const earlier = found.length > 0 ? sourcesIn(change.before) : [];
      for (const source of found) if (!earlier.includes(source)) this.noteCopy(change, { source });
      for (const span of change.before ? [] : searches.filter(({ forms }) => change.short.includes(`${forms[0]}`)))
        this.noteCopy(change, span);
    }
  }

  /** Well-known token shapes that are new in a file not meant for secrets. */
  findTokensIn(changes: Change[]): void {
    const { tree, budget } = this.context;
    for (const change of changes) {
      if (!writtenFile(change) || change.sameContent || isSecretFile(change.path) || isTest(change.short)) continue;
      if (
        KEY_SOURCES.test(tree.installedName(change.process)) ||
        tree.isInstaller(change.process) ||
        this.leaks.has(change.path)
      )
        continue;
      if (!budget.hasTimeFor("search every written file for tokens")) return;
      const [before, after] = textsOf(change, MAX_TOKEN_SCAN_BYTES) ?? ["", ""];
      const added = after.startsWith(before) ? after.slice(before.lastIndexOf("\n") + 1) : after;
      for (const span of this.known.findAll(added)) {
        const value = added.slice(span.start, span.end);
        const source = span.certain ? span.source : this.openedFileWith(value, change);
        if (source !== undefined && !before.includes(value)) this.noteCopy(change, { ...span, source });
      }
    }
  }

  maskStream(name: "stdout" | "stderr"): Buffer {
    const { kept } = this.context.observation[name];
    const text = kept.toString("latin1");
    const spans = mergeSpans(this.known.findAll(text));
    this.masked += spans.length;
    for (const { source, encoding } of spans) {
      this.record({ kind: "printed", source, destination: name, encoding, process: this.readers.get(source) });
    }
    return spans.length === 0 ? kept : Buffer.from(maskSpans(text, spans), "latin1");
  }

  /** A value that only looks like a credential is one if it was taken from a file of settings. */
  private openedFileWith(value: string, change: Change): string | undefined {
    const { opened, view } = this.context.observation;
    if (!isDistinctive(value) || !/\d/.test(value) || this.context.tree.isInPlainSight(change.process))
      return undefined;
    this.settings ??= [...opened.keys()]
      .filter((path) => isConfiguration(path) && !/example|sample|template|node_modules|-packages/.test(path))
      .slice(0, MAX_EVENTS)
      .map((path) => [path, readText(view.before(path), MAX_TOKEN_SCAN_BYTES)]);
    return this.settings.find(
      ([path, text]) => path !== change.path && path !== change.from && text.includes(value),
    )?.[0];
  }

  private learnVariables(): void {
    const { secretVariables, shownVariables } = this.context.observation;
    for (const { name, value, isWeak } of secretVariables) {
      if (isWeak) this.known.addLabelled(`${name}=`, value, `$${name}`);
      else this.known.add(value, `$${name}`, true);
    }
    for (const { name } of shownVariables) this.record({ kind: "read", source: `$${name}` });
  }

  private record(event: Omit<SecretEvent, "id">): void {
    // A variable counts as read once its value has shown.
    if (event.kind !== "read" && event.source.startsWith("$"))
      this.record({ kind: "read", source: event.source, process: event.process });
    const key = [event.kind, event.source, event.destination].join("\0");
    const sameKind = this.events.filter(({ kind }) => kind === event.kind).length;
    if (this.recorded.has(key)) return;
    if (sameKind >= MAX_EVENTS) {
      this.context.budget.cut(`Only the first ${MAX_EVENTS} secrets that were ${event.kind} are listed.`);
      return;
    }
    this.recorded.add(key);
    const destination = event.destination && toDisplay(event.destination);
    this.events.push({ id: `s${this.events.length + 1}`, ...event, source: toDisplay(event.source), destination });
  }

  private noteCopy(change: Change, { source, encoding }: Pick<SecretSpan, "source" | "encoding">): void {
    this.leaks.add(change.path);
    this.record({ kind: "copied", source, destination: change.path, encoding, process: change.process });
  }

  private noteRead(path: string, process: string | undefined): void {
    if (this.readers.has(path) || !isSecretFile(path)) return;
    if (!this.learn(path, this.context.observation.view.before(path), true)) return;
    this.readers.set(path, process);
    this.record({ kind: "read", source: path, process });
  }

  private learn(path: string, entry: ObservedEntry | undefined, read: boolean): boolean {
    const content = readPart(entry, 0, MAX_SECRET_FILE_BYTES);
    if (!entry || !content) return false;
    const text = content.toString();
    const values = secretValues(text);
    if (read && (entry.size > MAX_SECRET_FILE_BYTES || this.known.size + values.length > MAX_NEEDLES)) {
      this.context.budget.gap(`${toDisplay(path)} holds too much to follow every secret in it.`);
    }
    // What the project's own template also holds is a default, not a secret.
    const template =
      values.length > 0 && path.includes(".env")
        ? readText(this.context.observation.view.before(`${parentOf(path)}/.env.example`))
        : "";
    for (const { value, label = "" } of values) {
      if (this.known.size >= MAX_NEEDLES || template.includes(label + value)) continue;
      if (label) this.known.addLabelled(label, value, path);
      else this.known.add(value, path, read);
    }
    if (values.length > 0 || !holdsSecret(path, text)) return values.length > 0;
    // A binary key store has no values to pick out, so a stretch of it stands for the whole.
    if (content.length >= 64)
      this.known.add(content.toString("latin1", content.length - 48, content.length - 16), path, read);
    return true;
  }

  /** What the command, its task, its arguments or its variables show to be a secret is masked everywhere else too. */
  private learnTyped(): void {
    const { command, task, environment, processes } = this.context.observation;
    const text = [
      command,
      task,
      ...environment.map(({ name, value }) => `${name}='${value}'`),
      ...processes.map(({ args }) => args.join(" ")),
    ].join("\n");
    for (const { start, end, source } of findTokens(text)) {
      const value = text.slice(start, end);
      if (isDistinctive(value) && this.known.size < MAX_NEEDLES) this.known.add(value, source, false);
    }
  }

  /** The values that were read and that this file holds, by their text. */
  private secretsIn(entry: ObservedEntry, { short, bulk }: Change): Map<string, SecretSpan> {
    const { budget } = this.context;
    const found = new Map<string, SecretSpan>();
    const search = (content: Buffer, encoding?: string): void => {
      const text = content.toString("latin1");
      for (const span of this.known.findValues(text)) {
        if (span.certain) found.set(text.slice(span.start, span.end), { ...span, encoding: encoding ?? span.encoding });
      }
    };
    if (entry.type !== "file") return found;
    let packed: boolean | undefined;
    for (const chunk of readChunks(entry, CHUNK_OVERLAP)) {
      if (!chunk) budget.gap(`${short} could not be searched for secrets.`);
      if (!chunk || !budget.hasTimeFor("search every written file for secrets")) return found;
      packed ??= archiveKind(chunk) !== undefined;
      search(chunk);
    }
    if (packed && !unpack(entry, ({ content }) => search(content, "archive")) && bulk?.kind !== "cache") {
      budget.gap(`${short} was written after a secret was read, and could not be unpacked to look for it.`);
    }
    return found;
  }
}
