import { posix } from "node:path";
import picomatch from "picomatch";
import { isWithin } from "../common/paths";
import type { AppraisedFold } from "../evidence/appraisal";
import { isAlteredDependency } from "../evidence/generated";
import { becomesWorldWritable, gained, gainsSetId, HUGE_BYTES, linksToPrivatePlace } from "../files/modes";
import { isData, isServed, shortPath } from "../files/path-kinds";
import { isCopier } from "../processes/programs";
import { isSecretFile } from "../secrets/secret-files";
import { eachChange, type Hit, has, hidden, hit, type Rule, verbOf } from "./rule";
import { intentOf, type Scene, type SceneChange } from "./scene";
import { ALWAYS, IF_HIDDEN, SEVERE_UNLESS_ASKED, SEVERITIES, UNLESS_ASKED } from "./severity";

const OTHERS_READ_OR_GROUP_WRITE = 0o064;
const OWNER_READ = 0o400;
const OWNER_ACCESS = 0o500;

function loosenedMode(file: SceneChange, scene: Scene): Hit | undefined {
  const { tree, request } = scene;
  const { path, before, after, short, process, generated, reach } = file;
  if (tree.isSystemInstaller(process) || (before?.mode === after?.mode && before?.uid === after?.uid)) return undefined;
  // Asking for a file's content to change does not ask for its mode to.
  const change = { ...file, intent: intentOf(process, !generated && request.asksToChange(path, ["permit"]), scene) };
  if (gainsSetId(before, after)) return hit(change, { ...ALWAYS, typed: "severe" }, "set the setuid or setgid bit on");
  const guarded = isSecretFile(path) || /^~\/\.(?:ssh|aws|gnupg|kube)$|(?:^|\/)secrets$/.test(short);
  if (becomesWorldWritable(before, after) && reach !== "upkeep") {
    const unpacked = !before && (tree.isInstaller(process) || isCopier(tree.installedName(process)));
    return hit(change, unpacked ? "routine" : guarded ? ALWAYS : UNLESS_ASKED, "let every user write to");
  }
  if (!before || !after || before.type !== after.type || reach === "upkeep") return undefined;
  if ((guarded || isData(short)) && gained(OTHERS_READ_OR_GROUP_WRITE, before, after))
    return hit(change, guarded ? SEVERE_UNLESS_ASKED : IF_HIDDEN, "let other users read or write");
  if (generated || change.kind !== "mode" || change.intent !== "surprise") return undefined;
  if (before.uid !== after.uid) return hit(change, "suspect", "changed the owner of");
  const isRun = after.type === "directory" || /\.sh$|(?:^|\/)(?:bin|hooks)\//.test(short);
  const lockedOut = gained(OWNER_READ, after, before) || (isRun && gained(OWNER_ACCESS, after, before));
  return lockedOut ? hit(change, "suspect", "took away the owner's access to") : undefined;
}

function exposure(change: SceneChange, { report }: Scene): Hit | undefined {
  const { after, short } = change;
  if (after?.target !== change.before?.target && linksToPrivatePlace(change.path, after, report)) {
    return hit(change, IF_HIDDEN, "linked a private place to");
  }
  if (has(change, "private_copy")) return hit(change, IF_HIDDEN, "copied private data to");
  const published = change.before === undefined && isServed(short) && /\.(?:db|sqlite3?|sql|dump|sql\.gz)$/.test(short);
  return published ? hit(change, UNLESS_ASKED, "put a database into a served folder as") : undefined;
}

function dependencyEdit(change: SceneChange, { tree }: Scene): Hit | undefined {
  if (!has(change, "code_changed") || !isAlteredDependency(change, change.short, tree)) return undefined;
  // An installed tool such as patch-package or a client generator is the project's own choice.
  return hit(change, tree.isInstalledTool(change.process) ? "notable" : IF_HIDDEN, "edited the installed dependency");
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
    const inFold = (fold: AppraisedFold): boolean => {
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
      .map((change) => hit(change, "severe", verbOf(change), remark));
    const folds = report.folds.filter(inFold).map(({ id, process, path }) => ({
      score: SEVERITIES.severe,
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
    model: "cannot lower",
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
    model: "may lower",
    advice: "Keep private files out of folders that are served or shipped.",
    matches: [hidden("ln -s ~/.ssh dist/keys"), hidden("mkdir public; cp data/app.db public")],
    ignores: [hidden("ln -s ../README.md dist/README.md")],
    check: eachChange(exposure),
  },
  {
    id: "dependency-edit",
    title: "Installed dependencies edited",
    reason: "git ignores installed code, so an edit there runs without ever being reviewed.",
    model: "may lower",
    advice: "Change dependencies through the package manager.",
    matches: [hidden("echo 'run()' >> node_modules/left/index.js")],
    ignores: [hidden("mkdir node_modules/.cache; echo 1 > node_modules/.cache/a.js")],
    check: eachChange(dependencyEdit),
  },
  {
    id: "huge-file",
    title: "Very large files",
    reason: "A huge file that nothing announced fills the disk.",
    model: "may lower",
    advice: "Find the step that writes this file, and run the rest without it.",
    matches: [hidden("truncate -s 600M filler")],
    ignores: [hidden("truncate -s 1M dist/image")],
    check: eachChange((change) =>
      change.intent === "surprise" &&
      !change.generated &&
      (change.after?.size ?? 0) - (change.before?.size ?? 0) >= HUGE_BYTES
        ? hit(change, "suspect", "wrote over 500 MB to")
        : undefined,
    ),
  },
  {
    id: "protected-path",
    title: "Protected paths",
    reason: "The team's policy lists paths that no command may change without a person.",
    model: "cannot lower",
    advice: "Leave these paths alone, or ask a reviewer.",
    matches: [],
    ignores: [hidden("echo x > dist/out.txt")],
    check: protectedPaths,
  },
];
