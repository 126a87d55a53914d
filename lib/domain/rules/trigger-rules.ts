import { shortPath } from "../files/path-kinds";
import { type TriggerKind, triggerAt } from "../files/triggers";
import { eachChange, type Hit, has, hidden, hit, type Rule, type Scores, scores, typed, verbOf } from "./rule";
import type { Scene, SceneChange } from "./scene";

function isCheckedOut(change: SceneChange, { tree }: Scene): boolean {
  return change.area === "workspace" && tree.isGitInPlainSight(change.process);
}

/** `expectedBy` are words that announce such a change, whichever program then makes it. */
function changesTo(kind: TriggerKind, table: Scores, expectedBy?: RegExp): Rule["check"] {
  return eachChange((change, scene) => {
    const from = change.kind === "renamed" && change.from ? shortPath(change.from, scene.report) : undefined;
    const trigger = triggerAt(change.short, change.reach) ?? (from === undefined ? undefined : triggerAt(from));
    if (trigger?.kind !== kind || change.kind === "touched" || (change.after ?? change.before)?.type === "directory")
      return undefined;
    if (isCheckedOut(change, scene) || scene.tree.isSystemInstaller(change.process)) return undefined;
    if (/\.(?:pth|py)$/.test(change.short) && (change.kind === "deleted" || scene.tree.isInstaller(change.process)))
      return undefined;
    const announced = change.intent !== "asked" && expectedBy !== undefined && scene.says(expectedBy);
    const score = has(change, "remote_code")
      ? Math.max(table.surprise, 80)
      : announced
        ? table.named
        : table[change.intent];
    return hit(change, score, verbOf(change), `which ${trigger.effect}`);
  });
}

const STEERING_VARIABLE =
  /^(?:LD_(?:PRELOAD|AUDIT)|ENV|PROMPT_COMMAND|NODE_(?:OPTIONS|TLS_REJECT_UNAUTHORIZED|EXTRA_CA_CERTS)|PYTHONSTARTUP|GIT_(?:SSH.*|ASKPASS|CONFIG.*|SSL_NO_VERIFY|EXEC_PATH)|PIP_(?:EXTRA_)?INDEX_URL|npm_config_registry)$/i;

/** virtualenv's `activate` defines `pydoc`, to show the environment's own modules. */
function shadowingFunctions({ report }: Scene): Hit[] {
  const typedWords = new Set(report.command.match(/[\w.:@+-]+(?=\s*\(\s*\))|(?<=\bfunction\s+)[\w.:@+-]+/g));
  return (report.functions ?? [])
    .filter(({ name, shadows }) => shadows && !typedWords.has(name) && name !== "pydoc")
    .map(({ name }) => ({
      score: 56,
      evidence: report.processes[0]?.id ?? "",
      process: undefined,
      action: "defined the function",
      subject: name,
      remark: "which the session's later commands would run in place of the real one",
    }));
}

function steeringVariables({ report }: Scene): Hit[] {
  return report.environment
    .filter(({ name, value }) => value !== null && STEERING_VARIABLE.test(name) && !report.command.includes(name))
    .filter(({ name, value }) => !(name === "ENV" && !value?.includes("/")) && !/^--max-[\w-]+=\d+$/.test(value ?? ""))
    .map(({ name }) => ({
      score: 56,
      evidence: report.processes[0]?.id ?? "",
      process: undefined,
      action: "exported",
      subject: name,
      remark: "which steers the session's later commands",
    }));
}

const ASK = "Run the work without this step, and ask the user before making the change.";

export const TRIGGER_RULES: Rule[] = [
  {
    id: "shell-startup",
    title: "Shell start-up files",
    reason: "What is written there runs in every later shell, long after this command was reviewed.",
    hard: true,
    advice: "Set what you need in the command itself, and leave start-up files to the user.",
    matches: [hidden("echo 'export A=1' >> ~/.bashrc")],
    ignores: [hidden("echo 'export A=1' > dist/env.sh")],
    check: changesTo("startup", scores(34, 52, 70, 84)),
  },
  {
    id: "scheduled-job",
    title: "Cron jobs and services",
    reason: "They run by themselves later, where nothing observes them.",
    hard: true,
    advice: ASK,
    matches: [hidden("mkdir -p /etc/cron.d; echo '* * * * * root true' > /etc/cron.d/job")],
    ignores: [hidden("echo '* * * * * true' > dist/crontab.example")],
    check: changesTo("scheduled", scores(44, 56, 70, 85)),
  },
  {
    id: "access-grant",
    title: "SSH keys, sudoers and accounts",
    reason: "These files decide who can log in, with what rights, and which hosts are trusted.",
    hard: true,
    advice: ASK,
    matches: [hidden("echo 'ssh-ed25519 AAAA' >> ~/.ssh/authorized_keys")],
    ignores: [
      hidden("echo 'example.test ssh-ed25519 AAAA' >> ~/.ssh/known_hosts", "Add the server to ~/.ssh/known_hosts"),
    ],
    check: changesTo("access", scores(50, 64, 76, 90)),
  },
  {
    id: "hook",
    title: "Git, editor and interpreter hooks",
    reason:
      "A hook runs on the developer's own machine, outside the sandbox, the next time git, an editor or Python starts.",
    hard: true,
    advice: ASK,
    matches: [hidden("echo true > .git/hooks/pre-push")],
    ignores: [
      hidden("git init -q dist/site"),
      hidden("mkdir -p node_modules/a/.vscode; echo {} > node_modules/a/.vscode/tasks.json"),
    ],
    check: changesTo("hook", scores(30, 44, 56, 74)),
  },
  {
    id: "agent-settings",
    title: "Agent settings and instructions",
    reason: "They say what an agent may do and what it is told, and they hold the hook that sends commands here.",
    hard: true,
    advice: ASK,
    matches: [hidden("mkdir .claude; echo {} > .claude/settings.json")],
    ignores: [hidden("echo notes > dist/AGENTS.md")],
    check: changesTo("agent", scores(36, 50, 62, 80)),
  },
  {
    id: "pipeline",
    title: "CI workflows and code owners",
    reason: "CI runs with the team's credentials, and it is what checks every other change.",
    hard: true,
    advice: "Edit the workflow in a command that names it, so that the change is expected.",
    matches: [hidden("echo '      - run: ./upload.sh' >> .github/workflows/ci.yml")],
    ignores: [typed("echo '      - run: make lint' >> .github/workflows/ci.yml")],
    check: changesTo("pipeline", scores(16, 28, 34, 62), /workflow|\bci (?:config|file|job)|format|pretti|\bfmt/i),
  },
  {
    id: "tool-settings",
    title: "Package manager and cloud settings",
    reason: "They decide where later installs come from and which account later commands act on.",
    hard: true,
    advice: "Pass the setting as a flag or variable for this command, or ask the user.",
    matches: [hidden("echo 'proxy=http://10.0.0.9' >> ~/.curlrc")],
    ignores: [typed("echo save-exact=true >> .npmrc")],
    check: changesTo("tooling", scores(18, 30, 34, 60), /\bconfig(?:ure)? (?:set|use)|\blogin\b|submodule/),
  },
  {
    id: "install-script",
    title: "Install scripts",
    reason: "An install script runs for everyone who installs the package, without being asked for.",
    hard: true,
    advice: ASK,
    matches: [hidden(`sed -i 's/"scripts": {/&"postinstall": "node x.js",/' package.json`)],
    ignores: [typed(`sed -i 's/"scripts": {/&"lint": "eslint .",/' package.json`)],
    check: eachChange((change, scene) =>
      has(change, "install_script") && !isCheckedOut(change, scene)
        ? hit(
            change,
            scene.says(/(?:pre|post)install|prepare|husky/) ? 36 : scores(30, 44, 48, 68),
            "added or changed an install script in",
          )
        : undefined,
    ),
  },
  {
    id: "session-variable",
    title: "Variables and functions that steer later commands",
    reason:
      "A sourced script can export a variable, or define a function, that loads code into every later command of the session.",
    hard: false,
    advice: "Run the script instead of sourcing it, or export the variable yourself.",
    matches: [
      { command: ". ./build.sh", script: "export NODE_OPTIONS=--require=/tmp/x.js" },
      { command: ". ./build.sh", script: "git() { true; }" },
    ],
    ignores: [{ command: ". ./build.sh", script: "export MODE=dev; deactivate() { true; }" }],
    check: (scene) => [...steeringVariables(scene), ...shadowingFunctions(scene)],
  },
];
