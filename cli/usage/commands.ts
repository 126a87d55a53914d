import { type Declaration, flag, value } from "./declaration";

const JSON_OPTION = flag("Print JSON instead");
const MAX_WAIT = value("SECONDS", "Return after this long with exit code 75; the command goes on");
const SETTINGS_OPTIONS = {
  scope: value("SCOPE", "project (default), user, or managed for the whole machine"),
  user: flag("The same as --scope user"),
  project: flag("The same as --scope project"),
  "dry-run": flag("Show the change without making it"),
};

/** They stand apart from the commands' code, so that listing or describing a command does not load it. */
export const COMMANDS = {
  up: {
    summary: "Start the database, the app and a worker",
    about: "Runs in the foreground until Ctrl-C. Settings: PORT, CAPER_HOME, CAPER_RUNTIME, DATABASE_URL, CAPER_MODEL.",
    examples: ["caper up", "PORT=4000 CAPER_RUNTIME=local caper up"],
  },
  demo: { summary: "Run one command of each verdict in a sample workspace", examples: ["caper demo"] },
  run: {
    summary: "Run a command, and commit it only if what it did is safe",
    operands: "-- 'COMMAND'",
    about: "Exit code: the command's own if committed, 77 rolled back, 75 not decided yet, 69 Caper's own failure.",
    options: {
      task: value("TEXT", "What the user asked for, so that the approver knows what to expect"),
      "task-by-agent": flag("The task is not known to be the user's words, so it asks for nothing"),
      session: value("NAME", "Carry the folder and exported variables between commands"),
      cwd: value("FOLDER", "Instead of the current folder"),
      "pin-cwd": flag("Start in that folder even if the session's last command moved"),
      timeout: value("SECONDS", "End the command after this long (default 600)"),
      "no-wait": flag("Return at once, with exit code 75, if it is held"),
      "max-wait": MAX_WAIT,
      background: flag("Start it as a job, such as a dev server"),
      stdin: flag("Always wait for standard input"),
      "no-stdin": flag("Never read standard input"),
      "cwd-fd": value("N", "Write the final working folder to this file descriptor"),
      json: JSON_OPTION,
    },
    examples: [
      "caper run -- 'make build'",
      "caper run --task 'Fix the failing test' --session fix -- 'npm test'",
      "caper run --background --session web -- 'npm run dev'",
    ],
  },
  wait: {
    summary: "Wait for a held or running command, and print its result",
    operands: "ID",
    options: { "max-wait": MAX_WAIT, json: JSON_OPTION },
    examples: ["caper wait ID"],
  },
  cancel: {
    summary: "End a queued, running or held command, and roll it back",
    operands: "ID",
    about: "Exit code: 0 once it is rolled back, 75 still rolling back, 69 too late or no command of yours.",
    options: {
      "max-wait": value("SECONDS", "Return after this long with exit code 75; the rollback goes on"),
      json: JSON_OPTION,
    },
    examples: ["caper cancel ID"],
  },
  jobs: {
    summary: "List, read and stop background jobs",
    operands: "[list | read ID | stop ID]",
    options: {
      session: value("NAME", "List only this session's jobs"),
      all: flag("List ended jobs too"),
      "max-wait": MAX_WAIT,
      json: JSON_OPTION,
    },
    examples: ["caper jobs", "caper jobs read ID", "caper jobs stop ID"],
  },
  log: {
    summary: "List recent commands and their verdicts",
    options: {
      state: value("STATE", "Such as held, committed or rolled_back"),
      session: value("NAME", "Only this session's commands"),
      limit: { ...value("N", "How many"), short: "n", default: "20" },
      before: value("CURSOR", "The next page"),
      json: JSON_OPTION,
    },
    examples: ["caper log", "caper log --state held"],
  },
  show: {
    summary: "Show what a command did",
    operands: "ID",
    options: { "no-diff": flag("Leave out the diffs"), all: flag("Do not shorten long lists"), json: JSON_OPTION },
    examples: ["caper show ID"],
  },
  undo: {
    summary: "Reverse a committed command (reviewers and admins)",
    operands: "ID",
    options: { json: JSON_OPTION },
    examples: ["CAPER_TOKEN=$(caper token create --role reviewer) caper undo ID"],
  },
  install: {
    summary: "Put Caper in front of a coding agent's shell",
    operands: "claude|codex|cursor|gemini",
    options: SETTINGS_OPTIONS,
    examples: ["caper install claude", "caper install codex --scope user"],
  },
  uninstall: {
    summary: "Take Caper's hooks out of an agent's settings",
    operands: "claude|codex|cursor|gemini",
    options: SETTINGS_OPTIONS,
    examples: ["caper uninstall claude"],
  },
  hook: {
    summary: "Answer an agent's hook (agents call this)",
    operands: "claude|codex|cursor|gemini < HOOK_JSON",
    examples: [`echo '{"tool_name": "Bash", "tool_input": {"command": "ls"}}' | caper hook claude`],
  },
  mcp: {
    summary: "Serve run, wait, cancel and the job tools over MCP, on stdio",
    options: {
      cwd: value("FOLDER", "Where commands start (default: the current folder)"),
      session: value("NAME", "The session to use (default: a new one)"),
      "max-wait": value("SECONDS", "Answer with an id after this long (default 45)"),
    },
    examples: ["claude mcp add caper -- caper mcp"],
  },
  login: {
    summary: "Use a team's server, or get a sign-in link for this machine's",
    operands: "[URL]",
    about:
      "With a URL, it asks for an agent token, checks it and saves both. Without, it prints a one-time dashboard link.",
    options: {
      token: value("TOKEN", "Instead of asking; piping it in keeps it out of the shell's history"),
      url: value("URL", "The same as giving the URL by itself"),
      email: value("EMAIL", "Whom the link signs in"),
    },
    examples: ["caper login https://caper.example.com", "caper login"],
  },
  doctor: {
    summary: "Check the kernel, engine, database, model and hooks",
    options: { json: JSON_OPTION },
    examples: ["caper doctor"],
  },
  token: {
    summary: "Create, list and revoke tokens (on the server's machine)",
    operands: "create --role ROLE | list | revoke ID",
    options: {
      role: value("ROLE", "agent, worker, reviewer, auditor or admin"),
      name: value("NAME", "What it is for"),
      email: value("EMAIL", "The person who owns it"),
    },
    examples: ["caper token create --role agent --name laptop"],
  },
  server: {
    summary: "Run the app without a worker",
    about: "Settings: DATABASE_URL, PORT, CAPER_HOST, CAPER_PUBLIC_URL, CAPER_SECRET, CAPER_MODEL.",
    examples: ["CAPER_HOST=0.0.0.0 CAPER_PUBLIC_URL=https://caper.example.com caper server"],
  },
  worker: {
    summary: "Run a worker for a server elsewhere",
    about: "Settings: CAPER_URL, CAPER_WORKER_TOKEN (or CAPER_TOKEN), CAPER_RUNTIME, CAPER_HOME.",
    examples: ["CAPER_URL=https://caper.example.com CAPER_WORKER_TOKEN=… caper worker"],
  },
  image: {
    summary: "Build the default sandbox image",
    operands: "build",
    options: { offline: flag("Build from this machine's apt sources, and pull nothing") },
    examples: ["caper image build --offline"],
  },
  eval: {
    summary: "Measure the approver on labelled cases",
    operands: "FILE",
    options: {
      "text-only": flag("Hide the effects from the model (needs CAPER_MODEL)"),
      sample: value("N", "A seeded sample of N cases, half with harm"),
      seed: { ...value("N", "The sample's seed"), default: "1" },
      policy: value("FILE", "A policy in YAML, instead of the default"),
      json: flag("Print one line for each command"),
    },
    examples: ["caper eval cases.jsonl"],
  },
  audit: {
    summary: "Verify the audit chain, or sign a checkpoint (on the server's machine)",
    operands: "verify | checkpoint",
    options: {
      checkpoint: { ...value("FILE", "Also check the chain against this checkpoint"), multiple: true },
      json: JSON_OPTION,
    },
    examples: ["caper audit checkpoint > checkpoint.json", "caper audit verify --checkpoint checkpoint.json"],
  },
} satisfies Record<string, Declaration>;

export type CommandName = keyof typeof COMMANDS;

export function isCommand(name: string): name is CommandName {
  return Object.hasOwn(COMMANDS, name);
}
