import { baseName, isWithin, parentOf } from "@/lib/domain/common/paths";
import type { Mark } from "@/lib/domain/report";
import { statEntry } from "@/lib/entries/entries";
import { readText } from "./content";
import { isMarker, MARKERS, type Marker } from "./marks";
import type { Observation, ObservedEntry } from "./observation";

const BUILD_SETTINGS = ["package.json", "tsconfig.json", "tsconfig.build.json"];
const OUTPUT_SETTING = /(?:out-?dir|declarationDir|"main|"module|"types)"?[\s:=]{1,9}"?(?:\.\/)?([\w.-]+)/gi;

interface Claim {
  marker: Marker;
  folder: string;
  /** When the agent added the marker. It says nothing of what was there by then. */
  addedNs: bigint | undefined;
}

interface Folder {
  existed: boolean;
  claim: Claim | undefined;
  /** In a repository, bare or not, that the agent did not make. */
  inRepository: boolean;
}

/** What the folders above a path say of it. Each is looked at once. */
export class Surroundings {
  private readonly folders = new Map<string, Folder>([["/", { existed: true, claim: undefined, inRepository: false }]]);
  private readonly outputs = new Map<string, boolean>();
  private readonly newMarkers: Set<string>;

  constructor(private readonly observation: Observation) {
    const added = observation.changes.filter(({ path, before }) => !before && isMarker(path));
    this.newMarkers = new Set(added.map(({ path }) => path));
  }

  /** The marked folder that holds this path. `earlier` is what was there before the command. */
  markOf(
    path: string,
    isFolder: boolean,
    earlier: ObservedEntry | undefined,
  ): { mark: Mark; folder: string } | undefined {
    const { claim } = this.at(isFolder ? path : parentOf(path));
    if (!claim?.marker.covers(path.slice(claim.folder.length + 1))) return undefined;
    const { addedNs } = claim;
    const predates =
      addedNs !== undefined && earlier?.type === "file" && (statEntry(earlier.storedAt)?.ctimeNs ?? 0n) < addedNs;
    return predates ? undefined : { mark: claim.marker.mark, folder: claim.folder };
  }

  /** Whether a package's settings name a folder above this file as where its build writes. */
  isBuildOutput(path: string): boolean {
    const { view, workspace } = this.observation;
    const folder = parentOf(path);
    if (folder === workspace || !isWithin(folder, workspace)) return false;
    if (!this.outputs.has(folder)) {
      const settings = BUILD_SETTINGS.map((name) => readText(view.before(`${parentOf(folder)}/${name}`))).join("\n");
      const isNamed = [...settings.matchAll(OUTPUT_SETTING)].some(([, name]) => name === baseName(folder));
      this.outputs.set(folder, isNamed || this.isBuildOutput(folder));
    }
    return this.outputs.get(folder) === true;
  }

  existed(folder: string): boolean {
    return this.at(folder).existed;
  }

  isInRepository(path: string): boolean {
    return this.at(parentOf(path)).inRepository;
  }

  private at(path: string): Folder {
    let folder = this.folders.get(path);
    if (!folder) {
      const { view, workspace } = this.observation;
      const above = this.at(parentOf(path));
      const existed = above.existed && view.before(path)?.type === "directory";
      // A project that is kept inside a tool's folder is still a project.
      const inherited = path === workspace ? undefined : above.claim;
      const isCovered = inherited?.marker.covers(`${path.slice(inherited.folder.length + 1)}/`);
      const claim = isCovered ? inherited : isWithin(workspace, path) ? undefined : this.claimOn(path, existed);
      const inRepository =
        above.inRepository || (existed && !isWithin(path, workspace) && this.isOthersRepository(path));
      folder = { existed, claim, inRepository };
      this.folders.set(path, folder);
    }
    return folder;
  }

  private claimOn(folder: string, existed: boolean): Claim | undefined {
    const { view, authorship } = this.observation;
    if (!existed && this.newMarkers.size === 0) return undefined;
    const has = (path: string): boolean => (existed ? view.before(path)?.type === "file" : this.newMarkers.has(path));
    const marker = MARKERS.find(({ name, isFor }) => isFor(folder) && has(`${folder}/${name}`));
    const added = marker && authorship.at(`${folder}/${marker.name}`)?.addedNs;
    return marker && { marker, folder, addedNs: added === undefined ? undefined : BigInt(added) };
  }

  private isOthersRepository(folder: string): boolean {
    const { view, authorship } = this.observation;
    const name = view.before(`${folder}/.git`) ? ".git" : view.before(`${folder}/objects`) && "HEAD";
    const entry = name && view.before(`${folder}/${name}`);
    return !!entry && authorship.of(`${folder}/${name}`, entry)?.kind !== "made";
  }
}
