import { isAlteredDependency } from "../evidence/generated";
import { becomesWorldWritable, gained, gainsSetId, HUGE_BYTES, linksToPrivatePlace } from "../files/modes";
import { isData, isServed } from "../files/path-kinds";
import { isCopier } from "../processes/programs";
import { isSecretFile } from "../secrets/secret-files";
import { eachChange, type Hit, has, hidden, hit, type Rule } from "./rule";
import { intentOf, type Scene, type SceneChange } from "./scene";
import { ALWAYS, IF_HIDDEN, SEVERE_UNLESS_ASKED, UNLESS_ASKED } from "./severity";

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
];
