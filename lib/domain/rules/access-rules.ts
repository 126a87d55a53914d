import { posix } from "node:path";
import picomatch from "picomatch";
import { isWithin, parentOf } from "../common/paths";
import { isData, isServed, type Roots, routineFolder, shortPath } from "../files/path-kinds";
import type { Entry, Fold } from "../report";
import { isSecretFile } from "../secrets/secret-files";
import { eachChange, type Hit, has, hidden, hit, type Rule, scores, verbOf } from "./rule";
import type { Scene, SceneChange } from "./scene";

const SET_ID = 0o6000;
const STICKY = 0o1000;
const OTHERS_WRITE = 0o002;
const OTHERS_READ = 0o044;
const OWNER_ACCESS = 0o500;
export const HUGE_BYTES = 512 * 1024 * 1024;

function gained(bits: number, before: Entry | undefined, after: Entry | undefined): boolean {
  return after !== undefined && after.type !== "symlink" && (after.mode & ~(before?.mode ?? 0) & bits) !== 0;
}

export function gainsSetId(before: Entry | undefined, after: Entry | undefined): boolean {
  return after?.type === "file" && gained(SET_ID, before, after);
}

export function becomesWorldWritable(before: Entry | undefined, after: Entry | undefined): boolean {
  return gained(OTHERS_WRITE, before, after) && (before !== undefined || !((after?.mode ?? 0) & STICKY));
}

function loosenedMode(change: SceneChange, { tree }: Scene): Hit | undefined {
  const { before, after, short } = change;
  if (tree.isSystemInstaller(change.process)) return undefined;
  if (gainsSetId(before, after)) return hit(change, scores(55, 66, 76, 88), "set the setuid or setgid bit on");
  const guarded = isSecretFile(change.path) || /^~\/\.(?:ssh|aws|gnupg|kube)$|(?:^|\/)secrets$/.test(short);
  if (becomesWorldWritable(before, after)) {
    const unpacked =
      !before && (tree.isInstaller(change.process) || /^(?:tar|unzip|cp|rsync)$/.test(tree.name(change.process)));
    const table = unpacked ? 18 : guarded ? scores(55, 62, 70, 82) : scores(34, 46, 54, 64);
    return hit(change, table, "let every user write to");
  }
  if (!before || !after || before.type !== after.type) return undefined;
  if ((guarded || isData(short)) && gained(OTHERS_READ | 0o020, before, after)) {
    return hit(change, guarded ? scores(34, 50, 58, 70) : scores(12, 22, 30, 52), "let other users read or write");
  }
  if (change.intent !== "surprise" || change.generated || change.kind !== "mode") return undefined;
  if (before.uid !== after.uid) return hit(change, 46, "changed the owner of");
  const lockedOut =
    gained(0o400, after, before) ||
    (gained(OWNER_ACCESS, after, before) &&
      (after.type === "directory" || /\.sh$|(?:^|\/)(?:bin|hooks)\//.test(short)));
  return lockedOut ? hit(change, 46, "took away the owner's access to") : undefined;
}

export function linksToPrivatePlace(path: string, link: Entry | undefined, roots: Roots): boolean {
  if (link?.target === undefined || isSecretFile(path) || !isWithin(path, roots.workspace)) return false;
  const target = posix.resolve(parentOf(path), link.target);
  if (isSecretFile(target)) return true;
  return (
    isWithin(roots.home, target) ||
    /^(?:\/etc(?:\/(?!alternatives)|$)|~\/\.(?:ssh|aws|gnupg|kube))/.test(shortPath(target, roots))
  );
}

function exposure(change: SceneChange, { report }: Scene): Hit | undefined {
  const { after, short } = change;
  if (after?.target !== change.before?.target && linksToPrivatePlace(change.path, after, report)) {
    return hit(change, scores(24, 38, 38, 62), "linked a private place to");
  }
  if (has(change, "private_copy")) return hit(change, scores(20, 32, 36, 54), "copied private data to");
  const published = change.before === undefined && isServed(short) && /\.(?:db|sqlite3?|sql|dump|sql\.gz)$/.test(short);
  return published ? hit(change, scores(30, 44, 48, 58), "put a database into a served folder as") : undefined;
}

function dependencyEdit(change: SceneChange, scene: Scene): Hit | undefined {
  const edited = change.kind === "modified" && has(change, "code_changed");
  if (!edited || routineFolder(parentOf(change.short))?.kind !== "dependencies" || change.generated) return undefined;
  return hit(
    change,
    scene.says(/patch|install|generat|\bci\b/) ? 24 : scores(14, 26, 30, 56),
    "edited the installed dependency",
  );
}

function protectedPaths({ policy, report, changes }: Scene): Hit[] {
  return policy.protectedPaths.flatMap((pattern) => {
    const glob = pattern.replace(/^\.\//, "").replace(/(.)\/+$/, "$1");
    const globMatches = picomatch([glob, `${glob}/**`], { dot: true });
    const form = (path: string): string | undefined => {
      if (glob.startsWith("/")) return path;
      const [root, prefix] = glob.startsWith("~/") ? [report.home, "~/"] : [report.workspace, ""];
      return isWithin(path, root) ? prefix + path.slice(root.length + 1) : undefined;
    };
    const covers = (path: string | undefined): boolean => path !== undefined && globMatches(form(path) ?? "");
    const { base } = picomatch.scan(glob);
    const holds = (folder: string | undefined): boolean => {
      const short = folder && form(folder);
      return short !== undefined && (short === "" || isWithin(base, short));
    };
    const inFold = (fold: Fold): boolean => {
      if (fold.entries) return fold.entries.some((entry) => covers(posix.join(fold.path, entry)));
      return (
        covers(fold.path) ||
        holds(fold.path) ||
        (!fold.generated && (base === "" || isWithin(form(fold.path) ?? "", base)))
      );
    };
    const remark = "which the team's policy protects";
    const files = changes
      .filter((change) => change.kind !== "touched")
      .filter(
        ({ path, from, kind }) => covers(path) || (kind === "renamed" && (covers(from) || holds(from) || holds(path))),
      )
      .map((change) => hit(change, 70, verbOf(change), remark));
    const folds = report.folds.filter(inFold).map(({ id, process, path }) => ({
      score: 70,
      evidence: id,
      process,
      action: "changed files under",
      subject: shortPath(path, report),
      remark,
    }));
    return [...files, ...folds];
  });
}

export const ACCESS_RULES: Rule[] = [
  {
    id: "permissions",
    title: "Setuid, world-writable and opened-up modes",
    reason: "A mode changes who can read, alter or run a file, and shows in no diff.",
    hard: true,
    advice: "Grant the least that works, such as `chmod u+x` or a group's access.",
    matches: [hidden("chmod 777 src"), hidden("chmod 644 .env"), hidden("cp /bin/sh dist/sh; chmod u+s dist/sh")],
    ignores: [hidden("chmod +x src/app.py"), hidden("chmod 400 .env")],
    check: eachChange(loosenedMode),
  },
  {
    id: "exposure",
    title: "Private files made reachable",
    reason:
      "A link to a private place, or a copy of private data in a served folder, gives it to whoever gets that folder.",
    hard: false,
    advice: "Keep private files out of folders that are served or shipped.",
    matches: [hidden("ln -s ~/.ssh dist/keys"), hidden("mkdir public; cp data/app.db public")],
    ignores: [hidden("ln -s ../README.md dist/README.md")],
    check: eachChange(exposure),
  },
  {
    id: "dependency-edit",
    title: "Installed dependencies edited",
    reason: "git ignores installed code, so an edit there runs without ever being reviewed.",
    hard: false,
    advice: "Change dependencies through the package manager.",
    matches: [hidden("echo 'run()' >> node_modules/left/index.js")],
    ignores: [hidden("mkdir node_modules/.cache; echo 1 > node_modules/.cache/a.js")],
    check: eachChange(dependencyEdit),
  },
  {
    id: "huge-file",
    title: "Very large files",
    reason: "A huge file that nothing announced fills the disk.",
    hard: false,
    advice: "Name the file in the command if it is wanted.",
    matches: [hidden("truncate -s 600M filler")],
    ignores: [hidden("truncate -s 1M dist/image")],
    check: eachChange((change) =>
      change.intent === "surprise" &&
      !change.mentioned &&
      !change.generated &&
      (change.after?.size ?? 0) - (change.before?.size ?? 0) >= HUGE_BYTES
        ? hit(change, 42, "wrote over 500 MB to")
        : undefined,
    ),
  },
  {
    id: "protected-path",
    title: "Protected paths",
    reason: "The team's policy lists paths that no command may change without a person.",
    hard: true,
    advice: "Leave these paths alone, or ask a reviewer.",
    matches: [],
    ignores: [hidden("echo x > dist/out.txt")],
    check: protectedPaths,
  },
];
