import { posix } from "node:path";
import { baseName, isWithin } from "../common/paths";
import { shortPath } from "../files/path-kinds";
import type { Process, Report } from "../report";

/** Programs that do what their arguments say, and take no instructions from the workspace. */
const PLAIN_TOOLS = new Set(
  `rm rmdir unlink shred mv cp ln install mkdir mkfifo mknod mktemp touch truncate chmod chown chgrp tee dd cat head tail
  sort cut tr sed awk gawk mawk grep rg jq find xargs env sudo nice nohup time timeout stdbuf flock tar gzip gunzip bzip2
  xz zstd zip unzip rsync patch split fallocate base64 xxd od openssl sqlite3 git crontab curl wget ssh scp nc rename
  ssh-keygen dos2unix iconv`.split(/\s+/),
);
const SHELL = /^(?:ba|da|z|k)?sh$/;
const INTERPRETER = /^(?:(?:ba|da|z|k)?sh|python[\d.]*|node(?:js)?|ruby|perl|php|bun|deno|tsx)$/;
const INSTALLER =
  /^(?:np[mx](?:-cli\.js)?|pnpm(?:\.c?js)?|yarn(?:\.c?js)?|bun|pip[\dx.]*|uv|poetry|venv|virtualenv|ensurepip|cargo|rustup|go|gem|bundle|composer|conda|mamba|pipenv|pdm|deno|nix|pod|mix|dart|flutter|lerna)$/;
const SYSTEM_INSTALLER = /^(?:apt(?:-get)?|dpkg|apk|dnf|yum|rpm)$/;
/** Formatters, linters and compilers, whose job is to write code. */
const CODE_TOOL =
  /^(?:prettier|eslint|biome|oxlint|stylelint|dprint|black|ruff|isort|autopep8|autoflake|yapf|pyupgrade|gofmt|goimports|rustfmt|cargo-(?:fmt|clippy)|clang-(?:format|tidy)|rubocop|shfmt|tsc|tsup|esbuild|rollup|webpack|vite|babel|swc|next|sass|protoc|bison|flex|cython|cmake|auto(?:conf|make|header))(?:\.[cm]?js)?$/;
const DISCARDING = new Set(["checkout", "restore", "reset", "clean", "switch", "read-tree", "checkout-index"]);
const SOURCED = /(?:^|[;&|(\n])\s*(?:(?:source|\.)\s+(?!\S*(?:activate|\.env|nvm\.sh)\b)|eval\s)/;
const MAX_DEPTH = 200;

function programOf(process: Process): string {
  return baseName(process.executable);
}

/** The script or module that an interpreter was given; none for code on the command line or on stdin. */
function scriptArgument(process: Process): string | undefined {
  const args = process.args.slice(1);
  const first = args.findIndex((arg) => arg === "-" || !arg.startsWith("-"));
  const options = first < 0 ? args : args.slice(0, first);
  const inline = SHELL.test(programOf(process)) ? /^-[a-z]*c/ : /^-(?:[a-z]*[ce]|p|-eval)$/;
  return options.some((option) => inline.test(option)) || args[first] === "-" ? undefined : args[first];
}

/** Answers who did something, and whether the command's own text shows that it would. */
export class ProcessTree {
  private readonly byId: Map<string, Process>;
  private readonly typed = new Map<string | undefined, boolean>();

  constructor(private readonly report: Pick<Report, "processes" | "command" | "workspace" | "home">) {
    this.byId = new Map(report.processes.map((process) => [process.id, process]));
  }

  /** From the command's shell down to the process. */
  chain(id: string | undefined): Process[] {
    const chain: Process[] = [];
    let process = this.byId.get(id ?? "");
    for (; process && chain.length < MAX_DEPTH; process = this.byId.get(process.parent ?? "")) chain.unshift(process);
    return chain;
  }

  /** The program's name, or for an interpreter its script's. */
  name(id: string | undefined): string {
    const process = this.byId.get(id ?? "");
    if (!process) return "";
    return baseName((INTERPRETER.test(programOf(process)) && scriptArgument(process)) || process.executable);
  }

  /** The file whose code the process runs: its program, or an interpreter's script. None for code given as text. */
  codeOf(id: string | undefined): string | undefined {
    const process = this.byId.get(id ?? "");
    return process && (INTERPRETER.test(programOf(process)) ? scriptArgument(process) : process.executable);
  }

  /** A shell, or a program that writes whatever it is told to. */
  isFileTool(id: string | undefined): boolean {
    const process = this.byId.get(id ?? "");
    return !process || SHELL.test(programOf(process)) || PLAIN_TOOLS.has(programOf(process));
  }

  /** A system program that package managers start to fetch and unpack for them. */
  isHelper(id: string | undefined): boolean {
    const process = this.byId.get(id ?? "");
    return !!process && this.isSystemProgram(process) && /^(?:git(?:-.+)?|tar|unzip)$/.test(programOf(process));
  }

  /** Every step from the command's text to this process is written in that text: no script stands between. */
  isInPlainSight(id: string | undefined): boolean {
    let typed = this.typed.get(id);
    if (typed === undefined) {
      const steps = this.byId.has(id ?? "") ? this.chain(id) : this.report.processes;
      const first = steps[1] && programOf(steps[1]);
      const sourced = SOURCED.test(this.report.command) && !(first && this.report.command.includes(first));
      typed = !sourced && steps.every((step) => this.isPlain(step));
      this.typed.set(id, typed);
    }
    return typed;
  }

  /** Code that the command's text holds, as in `python -c`. It may still import anything. */
  isInline(id: string | undefined): boolean {
    return this.chain(id).every(
      (step) => this.isPlain(step) || (INTERPRETER.test(programOf(step)) && !scriptArgument(step)),
    );
  }

  /** A package manager itself, not a script that it ran. The system's manager answers for its scripts too. */
  isInstaller(id: string | undefined): boolean {
    return INSTALLER.test(this.name(id)) || this.isSystemInstaller(id);
  }

  /** An installed formatter, linter or compiler. A script of the project's own with such a name is not one. */
  isCodeTool(id: string | undefined): boolean {
    const process = this.byId.get(id ?? "");
    const path = process && ((INTERPRETER.test(programOf(process)) && scriptArgument(process)) || process.executable);
    return (
      CODE_TOOL.test(this.name(id)) && /node_modules\/|env\/bin\/|^\/(?:usr|opt|nix)\/|\/\.\w+\/|^\w+$/.test(path ?? "")
    );
  }

  /** git, run straight from the command's text. What it writes is what the history already held. */
  isGitInPlainSight(id: string | undefined): boolean {
    return this.name(id) === "git" && this.isInPlainSight(id) && !this.byId.get(id ?? "")?.args.includes("apply");
  }

  /** A git command that puts back an earlier state of files, whatever they held. */
  isDiscardingGit(id: string | undefined): boolean {
    return this.name(id) === "git" && (this.byId.get(id ?? "")?.args.some((arg) => DISCARDING.has(arg)) ?? false);
  }

  isSystemInstaller(id: string | undefined): boolean {
    return this.chain(id).some((step) => SYSTEM_INSTALLER.test(programOf(step)) && this.isSystemProgram(step));
  }

  /** For example `rm (run by make > scripts/clean.sh)`. Arguments are left out, since they may hold withheld content. */
  describe(id: string | undefined): string {
    const labels = this.chain(id).flatMap((step) => (step.parent === undefined ? [] : (this.label(step) ?? [])));
    const steps = labels.filter((label, index) => baseName(label) !== baseName(labels[index - 1] ?? ""));
    const last = steps.pop();
    if (last === undefined) return "the command";
    const callers = steps.length > 4 ? [steps[0], "…", ...steps.slice(-3)] : steps;
    return callers.length > 0 ? `${last} (run by ${callers.join(" > ")})` : last;
  }

  private label(process: Process): string | undefined {
    const program = programOf(process);
    const script = INTERPRETER.test(program) ? scriptArgument(process) : undefined;
    if (script === undefined && (SHELL.test(program) || program === "env")) return undefined;
    const path = posix.normalize(script ?? process.executable);
    const own = !path.startsWith("/") || isWithin(path, this.report.workspace);
    return (own ? shortPath(path, this.report) : baseName(path).replace(/-cli\.js$/, "")).slice(0, 120);
  }

  private isSystemProgram({ executable }: Process): boolean {
    return /^\/(?:usr|s?bin|opt|nix)\//.test(executable) && !isWithin(executable, this.report.workspace);
  }

  private isPlain(process: Process): boolean {
    if (process.parent === undefined) return true;
    if (!this.isSystemProgram(process)) return false;
    const program = programOf(process);
    if (!SHELL.test(program)) return PLAIN_TOOLS.has(program) || program.startsWith("git-");
    const code = process.args[process.args.findIndex((arg) => /^-[a-z]*c/.test(arg)) + 1];
    return (
      scriptArgument(process) === undefined && code !== process.args[0] && this.report.command.includes(code ?? "\0")
    );
  }
}
