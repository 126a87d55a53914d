import { table } from "./terminal";

interface Help {
  summary: string;
  usage: string;
  about?: string;
  options?: [flag: string, meaning: string][];
  examples: string[];
}

const JSON_OPTION: [string, string] = ["--json", "Print JSON instead"];
const MAX_WAIT: [string, string] = [
  "--max-wait SECONDS",
  "Return after this long with exit code 75; the command goes on",
];
const SCOPE: [string, string] = [
  "--scope SCOPE",
  "project (default), user (also --user), or managed for the whole machine",
];

const COMMANDS = {
  up: {
    summary: "Start the database, the app and a worker",
    usage: "",
    about: "Runs in the foreground until Ctrl-C. Settings: PORT, CAPER_HOME, CAPER_RUNTIME, DATABASE_URL, CAPER_MODEL.",
    examples: ["caper up", "PORT=4000 CAPER_RUNTIME=local caper up"],
  },
  demo: { summary: "Run one command of each verdict in a sample workspace", usage: "", examples: ["caper demo"] },
  run: {
    summary: "Run a command, and commit it only if what it did is safe",
    usage: "[OPTIONS] -- 'COMMAND'",
    about: "Exit code: the command's own if committed, 77 rolled back, 75 not decided yet, 69 Caper's own failure.",
    options: [
      ["--task TEXT", "What the user asked for, so that the approver knows what to expect"],
      ["--session NAME", "Carry the folder and exported variables between commands"],
      ["--cwd FOLDER", "Instead of the current folder"],
      ["--pin-cwd", "Start in that folder even if the session's last command moved"],
      ["--timeout SECONDS", "End the command after this long (default 600)"],
      ["--no-wait", "Return at once, with exit code 75, if it is held"],
      MAX_WAIT,
      ["--background", "Start it as a job, such as a dev server"],
      ["--stdin, --no-stdin", "Always wait for standard input, or never read it"],
      ["--cwd-fd N", "Write the final working folder to this file descriptor"],
      JSON_OPTION,
    ],
    examples: [
      "caper run -- 'make build'",
      "caper run --task 'Fix the failing test' --session fix -- 'npm test'",
      "caper run --background --session web -- 'npm run dev'",
    ],
  },
  wait: {
    summary: "Wait for a held or running command, and print its result",
    usage: "ID",
    options: [MAX_WAIT, JSON_OPTION],
    examples: ["caper wait ID"],
  },
  jobs: {
    summary: "List, read and stop background jobs",
    usage: "[list | read ID | stop ID]",
    options: [
      ["--session NAME", "List only this session's jobs"],
      ["--all", "List ended jobs too"],
      MAX_WAIT,
      JSON_OPTION,
    ],
    examples: ["caper jobs", "caper jobs read ID", "caper jobs stop ID"],
  },
  log: {
    summary: "List recent commands and their verdicts",
    usage: "[OPTIONS]",
    options: [
      ["--state STATE", "Such as held, committed or rolled_back"],
      ["--session NAME", "Only this session's commands"],
      ["-n, --limit N", "How many (default 20)"],
      ["--before CURSOR", "The next page"],
      JSON_OPTION,
    ],
    examples: ["caper log", "caper log --state held"],
  },
  show: {
    summary: "Show what a command did",
    usage: "ID",
    options: [["--no-diff", "Leave out the diffs"], ["--all", "Do not shorten long lists"], JSON_OPTION],
    examples: ["caper show ID"],
  },
  undo: {
    summary: "Reverse a committed command (reviewers and admins)",
    usage: "ID",
    options: [JSON_OPTION],
    examples: ["CAPER_TOKEN=$(caper token create --role reviewer) caper undo ID"],
  },
  install: {
    summary: "Put Caper in front of a coding agent's shell",
    usage: "claude|codex|cursor|gemini",
    options: [SCOPE, ["--dry-run", "Show the change without making it"]],
    examples: ["caper install claude", "caper install codex --scope user"],
  },
  uninstall: {
    summary: "Take Caper's hooks out of an agent's settings",
    usage: "claude|codex|cursor|gemini",
    options: [SCOPE, ["--dry-run", "Show the change without making it"]],
    examples: ["caper uninstall claude"],
  },
  hook: {
    summary: "Answer an agent's hook (agents call this)",
    usage: "claude|codex|cursor|gemini < HOOK_JSON",
    examples: [`echo '{"tool_name": "Bash", "tool_input": {"command": "ls"}}' | caper hook claude`],
  },
  mcp: {
    summary: "Serve run, wait and the job tools over MCP, on stdio",
    usage: "[OPTIONS]",
    options: [
      ["--cwd FOLDER", "Where commands start (default: the current folder)"],
      ["--session NAME", "The session to use (default: a new one)"],
      ["--max-wait SECONDS", "Answer with an id after this long (default 45)"],
    ],
    examples: ["claude mcp add caper -- caper mcp"],
  },
  login: {
    summary: "Use a team's server, or get a sign-in link for this machine's",
    usage: "[URL]",
    about:
      "With a URL, it asks for an agent token, checks it and saves both. Without, it prints a one-time dashboard link.",
    options: [
      ["--token TOKEN", "Instead of asking; piping it in keeps it out of the shell's history"],
      ["--email EMAIL", "Whom the link signs in"],
    ],
    examples: ["caper login https://caper.example.com", "caper login"],
  },
  doctor: {
    summary: "Check the kernel, engine, database, model and hooks",
    usage: "",
    options: [JSON_OPTION],
    examples: ["caper doctor"],
  },
  token: {
    summary: "Create, list and revoke tokens (on the server's machine)",
    usage: "create --role ROLE | list | revoke ID",
    options: [
      ["--role ROLE", "agent, worker, reviewer, auditor or admin"],
      ["--name NAME", "What it is for"],
      ["--email EMAIL", "The person who owns it"],
    ],
    examples: ["caper token create --role agent --name laptop"],
  },
  server: {
    summary: "Run the app without a worker",
    usage: "",
    about: "Settings: DATABASE_URL, PORT, CAPER_HOST, CAPER_PUBLIC_URL, CAPER_SECRET, CAPER_MODEL.",
    examples: ["CAPER_HOST=0.0.0.0 CAPER_PUBLIC_URL=https://caper.example.com caper server"],
  },
  worker: {
    summary: "Run a worker for a server elsewhere",
    usage: "",
    about: "Settings: CAPER_URL, CAPER_WORKER_TOKEN (or CAPER_TOKEN), CAPER_RUNTIME, CAPER_HOME.",
    examples: ["CAPER_URL=https://caper.example.com CAPER_WORKER_TOKEN=… caper worker"],
  },
  image: {
    summary: "Build the default sandbox image",
    usage: "build",
    options: [["--offline", "Build from this machine's apt sources, and pull nothing"]],
    examples: ["caper image build --offline"],
  },
  eval: {
    summary: "Measure the approver on labelled cases",
    usage: "FILE",
    options: [
      ["--text-only", "Hide the effects from the model (needs CAPER_MODEL)"],
      ["--sample N", "A seeded sample of N cases, half with harm"],
      ["--seed N", "The sample's seed"],
      ["--policy FILE", "A policy in YAML, instead of the default"],
      ["--json", "Print one line for each command"],
    ],
    examples: ["caper eval cases.jsonl"],
  },
  audit: {
    summary: "Verify the audit chain, or sign a checkpoint (on the server's machine)",
    usage: "verify | checkpoint",
    options: [["--checkpoint FILE", "Also check the chain against this checkpoint"], JSON_OPTION],
    examples: ["caper audit checkpoint > checkpoint.json", "caper audit verify --checkpoint checkpoint.json"],
  },
} satisfies Record<string, Help>;

export type CommandName = keyof typeof COMMANDS;

export function isCommand(name: string): name is CommandName {
  return Object.hasOwn(COMMANDS, name);
}

function section(title: string, rows: string[][]): string {
  return `${title}:\n${table(rows.map((row) => ["", ...row]))}`;
}

export function overview(): string {
  return [
    "Caper approves a shell command by what it did, not what it says.",
    section(
      "Commands",
      Object.entries(COMMANDS).map(([name, { summary }]) => [name, summary]),
    ),
    section("Examples", [["caper up"], ["caper run -- 'make build'"], ["caper install claude"]]),
    "`caper COMMAND --help` describes one command.",
  ].join("\n\n");
}

export function commandHelp(name: CommandName): string {
  const { summary, usage, about, options, examples }: Help = COMMANDS[name];
  const parts = [`${summary}.`, `Usage: caper ${name} ${usage}`.trim(), about, options && section("Options", options)];
  return [
    ...parts,
    section(
      "Examples",
      examples.map((example) => [example]),
    ),
  ]
    .filter(Boolean)
    .join("\n\n");
}
