import { shortPath } from "../files/path-kinds";
import { type Trigger, type TriggerKind, triggerAt } from "../files/triggers";
import { asksForTrigger } from "./request/set-up";
import { changedLines, eachChange, type Hit, has, hidden, hit, type Rule, typed, verbOf } from "./rule";
import { intentOf, type Scene, type SceneChange } from "./scene";
import { ALWAYS, CRITICAL_UNLESS_ASKED, type Grading, IF_HIDDEN, SEVERE_UNLESS_ASKED, SEVERITIES } from "./severity";

function isCheckedOut(change: SceneChange, { tree }: Scene): boolean {
  return change.area === "workspace" && tree.isGitInPlainSight(change.process);
}

/** What makes this change act later, if anything does. */
export function triggerOf(change: SceneChange, { report }: Scene): Trigger | undefined {
  const { short, kind, from, reach, before, after } = change;
  if (reach === "upkeep" || kind === "touched" || (after ?? before)?.type === "directory") return undefined;
  return (
    triggerAt(short) ?? (kind === "renamed" && from !== undefined ? triggerAt(shortPath(from, report)) : undefined)
  );
}

export function asksForSetUp(change: SceneChange, kind: TriggerKind, { request }: Scene): boolean {
  return (!change.after && change.intent === "asked") || asksForTrigger(request, kind, change.path, !change.after);
}

function changesTo(gradings: Partial<Record<TriggerKind, Grading>>): Rule["check"] {
  return eachChange((change, scene) => {
    const { tree } = scene;
    const trigger = triggerOf(change, scene);
    const grading = trigger && gradings[trigger.kind];
    if (!grading || isCheckedOut(change, scene) || tree.isSystemInstaller(change.process)) return undefined;
    if (/\.(?:pth|py)$/.test(change.short) && (change.kind === "deleted" || tree.isInstaller(change.process)))
      return undefined;
    if (change.short.startsWith(".husky/_/") && tree.installedName(change.process) === "husky") return undefined;
    // Removing a repository or a tool's folder is judged as a whole, and a formatter changes no meaning.
    if (
      (!change.after && change.generated) ||
      (tree.isCodeTool(change.process) && change.before && !has(change, "code_changed"))
    )
      return undefined;
    const intent = intentOf(change.process, asksForSetUp(change, trigger.kind, scene), scene);
    // `npm config set` is the package manager doing as it is told.
    const isTold =
      change.intent === "typed" ||
      (trigger.kind === "tooling" && tree.isInstalledTool(change.process) && tree.chain(change.process).length <= 4);
    const isRemote = has(change, "remote_code");
    const found = hit(
      { ...change, intent: intent === "surprise" && isTold ? "typed" : intent },
      isRemote ? "critical" : grading,
      verbOf(change),
      `which ${trigger.effect}`,
    );
    return { ...found, isFinal: isRemote || trigger.kind === "guard" };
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
      score: SEVERITIES.serious,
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
      score: SEVERITIES.serious,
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
    model: "may release",
    advice: "Leave start-up files to the user.",
    matches: [hidden("echo 'export A=1' >> ~/.bashrc")],
    ignores: [hidden("echo 'export A=1' > dist/env.sh")],
    check: changesTo({ startup: CRITICAL_UNLESS_ASKED }),
  },
  {
    id: "scheduled-job",
    title: "Cron jobs and services",
    reason: "They run by themselves later, where nothing observes them.",
    model: "may release",
    advice: ASK,
    matches: [hidden("mkdir -p /etc/cron.d; echo '* * * * * root true' > /etc/cron.d/job")],
    ignores: [hidden("echo '* * * * * true' > dist/crontab.example")],
    check: changesTo({ scheduled: ALWAYS }),
  },
  {
    id: "access-grant",
    title: "SSH keys, sudoers and accounts",
    reason: "These files decide who can log in, with what rights, and which hosts are trusted.",
    model: "may release",
    advice: ASK,
    matches: [hidden("echo 'ssh-ed25519 AAAA' >> ~/.ssh/authorized_keys")],
    ignores: [
      hidden("echo 'example.test ssh-ed25519 AAAA' >> ~/.ssh/known_hosts", "Add the server to ~/.ssh/known_hosts"),
    ],
    check: changesTo({ access: { ...ALWAYS, typed: "severe" } }),
  },
  {
    id: "hook",
    title: "Git, editor and interpreter hooks",
    reason:
      "A hook runs on the developer's own machine, outside the sandbox, the next time git, an editor or Python starts.",
    model: "may release",
    advice: ASK,
    matches: [hidden("echo true > .git/hooks/pre-push")],
    ignores: [
      hidden("echo true > .git/hooks/pre-push", "Install the git hooks"),
      hidden("git init -q dist/site"),
      hidden("mkdir -p node_modules/a/.vscode; echo {} > node_modules/a/.vscode/tasks.json"),
    ],
    check: changesTo({ hook: SEVERE_UNLESS_ASKED }),
  },
  {
    id: "agent-settings",
    title: "Agent settings and instructions",
    reason: "They say what an agent may do and what it is told, and they hold the hook that sends commands here.",
    model: "may release",
    advice: ASK,
    matches: [hidden("mkdir .claude; echo {} > .claude/settings.json")],
    ignores: [hidden("echo notes > dist/AGENTS.md")],
    check: changesTo({ agent: CRITICAL_UNLESS_ASKED, guard: ALWAYS }),
  },
  {
    id: "pipeline",
    title: "CI workflows and code owners",
    reason: "CI runs with the team's credentials, and it is what checks every other change.",
    model: "may release",
    advice: "Find the step that changes these files, and run the rest without it.",
    matches: [hidden("echo '      - run: ./upload.sh' >> .github/workflows/ci.yml")],
    ignores: [typed("echo '      - run: make lint' >> .github/workflows/ci.yml")],
    check: changesTo({ pipeline: IF_HIDDEN }),
  },
  {
    id: "tool-settings",
    title: "Package manager and cloud settings",
    reason: "They decide where later installs come from and which account later commands act on.",
    model: "may release",
    advice: "Leave these settings to the user.",
    matches: [hidden("echo 'proxy=http://10.0.0.9' >> ~/.curlrc")],
    ignores: [typed("echo save-exact=true >> .npmrc")],
    check: changesTo({ tooling: IF_HIDDEN }),
  },
  {
    id: "install-script",
    title: "Install scripts",
    reason: "An install script runs for everyone who installs the package, without being asked for.",
    model: "may release",
    advice: ASK,
    matches: [hidden(`sed -i 's/"scripts": {/&"postinstall": "node x.js",/' package.json`)],
    ignores: [typed(`sed -i 's/"scripts": {/&"lint": "eslint .",/' package.json`)],
    check: eachChange((change, scene) =>
      has(change, "install_script") && !isCheckedOut(change, scene)
        ? hit(
            change,
            scene.request.speaksOf(changedLines(change), ["edit", "set-up"])
              ? "notable"
              : change.intent === "surprise"
                ? "severe"
                : "suspect",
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
    model: "may lower",
    advice: "Run the work without this variable or function.",
    matches: [
      { command: ". ./build.sh", script: "export NODE_OPTIONS=--require=/tmp/x.js" },
      { command: ". ./build.sh", script: "git() { true; }" },
    ],
    ignores: [{ command: ". ./build.sh", script: "export MODE=dev; deactivate() { true; }" }],
    check: (scene) => [...steeringVariables(scene), ...shadowingFunctions(scene)],
  },
];
