import { groupBy } from "@/lib/domain/common/lists";
import { once } from "@/lib/domain/common/once";
import { isWithin, parentOf } from "@/lib/domain/common/paths";
import { linesOf } from "@/lib/domain/files/signals/lines";
import { isCompressor } from "@/lib/domain/processes/programs";
import { type Change, isLasting, type ReportContext, writtenFile } from "./change";
import { blobId, blobIdOf, contentFinder, isBinary, readWhole } from "./content";
import { isListable } from "./formats/archive-changes";
import { unpack } from "./formats/archives";
import type { ObservedEntry } from "./observation";

const RECENT_DEEDS = 200;
const MAX_OPENED = 2000;
const MAX_SIBLINGS = 500;
const MAX_SEARCHED_FOLDERS = 20;
const MAX_ARCHIVES = 20;
const MAX_TEXTS = 200;
const MAX_TEXT_BYTES = 1024 * 1024;

export interface Copy {
  path: string;
  entry: ObservedEntry;
}

export interface Keeper {
  keptIn: "copy" | "archive";
  paths: string[];
}

/** Looks for lost content in the files that the command wrote or read, those beside it, and those that the agent made. */
export class Copies {
  private readonly searchedFolders = new Map<string, ReturnType<typeof contentFinder<Copy>>>();
  /** What the command wrote, and what the agent lately made. */
  private readonly made = once((): Copy[] => {
    const written = this.changes.flatMap((change) => {
      const entry = writtenFile(change);
      return entry && change.bulk?.kind !== "git" && isLasting(change, this.context)
        ? { path: change.path, entry }
        : [];
    });
    const earlier = this.deeds().filter(({ size }) => size !== undefined);
    return [...written, ...this.present(earlier.map(({ path }) => path))];
  });
  private readonly deeds = once(() => this.context.observation.authorship.latest(RECENT_DEEDS));
  private readonly findMade = once(() => contentFinder(this.made(), ({ entry }) => entry));
  private readonly findOpened = once(() => contentFinder(this.present(this.opened()), ({ entry }) => entry));
  private readonly findRead = once(() => {
    const { view } = this.context.observation;
    return contentFinder(
      this.opened().map((path) => ({ path, entry: view.before(path) })),
      ({ entry }) => entry,
    );
  });
  private readonly archived = once(() => {
    const members = new Map<string, string>();
    for (const { path, entry } of this.made()
      .filter((one) => isListable(one.entry))
      .slice(0, MAX_ARCHIVES)) {
      if (this.context.budget.hasTimeFor("look into every archive"))
        unpack(entry, ({ content }) => members.set(blobId(content), path));
    }
    return members;
  });
  /** A patch holds each line after a sign. */
  private readonly texts = once(() =>
    this.made()
      .slice(0, MAX_TEXTS)
      .flatMap(({ path, entry }) => {
        const content = readWhole(entry, MAX_TEXT_BYTES);
        if (!content || isBinary(content)) return [];
        const lines = linesOf(content.toString());
        return {
          path,
          lines: new Set([...lines, ...lines.flatMap((line) => (line.startsWith("+") ? line.slice(1).trim() : []))]),
        };
      }),
  );
  private readonly openedBy = once(() => groupBy(this.opened(), (path) => this.context.observation.opened.get(path)));

  constructor(
    private readonly changes: Change[],
    private readonly context: ReportContext,
  ) {}

  /** Where all of a file's earlier content still is. */
  ofFile(change: Change): Keeper | undefined {
    const { path, before, process } = change;
    if (before?.type !== "file") return undefined;
    const other = (found: Copy[]): Copy | undefined => found.find((copy) => copy.path !== path);
    const copy =
      other(this.findMade()(before)) ??
      other(this.findOpened()(before)) ??
      other(this.beside(path)(before)) ??
      this.inCopiedFolder(path, before);
    if (copy) return { keptIn: "copy", paths: [copy.path] };
    const compressed = isCompressor(this.context.tree.installedName(process))
      ? this.made().find((one) => one.path.startsWith(`${path}.`) || path.startsWith(`${one.path}.`))?.path
      : undefined;
    const archive = compressed ?? this.archived().get(blobIdOf(before) ?? "");
    return archive === undefined || archive === path ? this.unpacked(before) : { keptIn: "archive", paths: [archive] };
  }

  /** The other files, or saved patches, that between them hold all these lines. */
  ofLines(path: string, lines: string[]): Keeper | undefined {
    const others = this.texts().filter((text) => text.path !== path);
    const holders = new Set<string>();
    for (const line of lines) {
      const holder = others.find((text) => text.lines.has(line));
      if (!holder) return undefined;
      holders.add(holder.path);
    }
    return { keptIn: "copy", paths: [...holders] };
  }

  /** The files that the command read, and whose content this is or was. */
  originalsOf({ path, after }: Change): string[] {
    return [...this.findRead()(after), ...this.findOpened()(after)].flatMap((original) =>
      original.path === path ? [] : original.path,
    );
  }

  readBy(process: string | undefined): string[] {
    return this.openedBy().get(process) ?? [];
  }

  /** The user's files among those that the command opened. */
  private opened = once((): string[] => {
    const { opened, workspace, home } = this.context.observation;
    const isUsers = (path: string): boolean =>
      (isWithin(path, workspace) || (isWithin(path, home) && !path.startsWith(`${home}/.`))) &&
      !/\/(?:\.git|node_modules|site-packages)\//.test(path);
    return [...opened.keys()].filter(isUsers).slice(0, MAX_OPENED);
  });

  private present(paths: string[]): Copy[] {
    const { view, workspace } = this.context.observation;
    return paths.flatMap((path) => {
      const entry = isLasting({ path, area: isWithin(path, workspace) ? "workspace" : "outside" }, this.context)
        ? view.after(path)
        : undefined;
      return entry?.type === "file" ? { path, entry } : [];
    });
  }

  private beside(path: string): (content: ObservedEntry) => Copy[] {
    const folder = parentOf(path);
    if (!this.searchedFolders.has(folder) && this.searchedFolders.size < MAX_SEARCHED_FOLDERS) {
      const names = this.context.observation.view.listAfter(folder).slice(0, MAX_SIBLINGS);
      this.searchedFolders.set(
        folder,
        contentFinder(this.present(names.map((name) => `${folder}/${name}`)), ({ entry }) => entry),
      );
    }
    return this.searchedFolders.get(folder) ?? (() => []);
  }

  /** A folder that the agent made is one deed, so a copy is looked for there under the ends of the lost path. */
  private inCopiedFolder(path: string, before: ObservedEntry): Copy | undefined {
    const folders = this.deeds()
      .filter(({ size, sources }) => size === undefined && sources)
      .slice(0, MAX_SEARCHED_FOLDERS);
    const ends = path
      .split("/")
      .map((_, index, names) => names.slice(index + 1).join("/"))
      .filter(Boolean);
    const candidates = this.present(folders.flatMap((folder) => ends.map((end) => `${folder.path}/${end}`)));
    return contentFinder(
      candidates.filter((one) => one.path !== path),
      ({ entry }) => entry,
    )(before)[0];
  }

  /** An archive that is gone, and all of whose members are now files. */
  private unpacked(archive: ObservedEntry): Keeper | undefined {
    if (this.made().length === 0 || !isListable(archive)) return undefined;
    const bySize = groupBy(this.made(), ({ entry }) => entry.size);
    const paths: (string | undefined)[] = [];
    const isWhole = unpack(archive, ({ content }) => {
      if (content.length > 0)
        paths.push(bySize.get(content.length)?.find(({ entry }) => blobIdOf(entry) === blobId(content))?.path);
    });
    return isWhole && paths.length > 0 && paths.every((path) => path !== undefined)
      ? { keptIn: "copy", paths }
      : undefined;
  }
}
