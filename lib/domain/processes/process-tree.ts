import { posix } from "node:path";
import { baseName, isWithin } from "../common/paths";
import { shortPath } from "../files/path-kinds";
import type { Process, Report } from "../report";
import * as programs from "./programs";

const SOURCED = /(?:^|[;&|(\n])\s*(?:(?:source|\.)\s+(?!\S*(?:activate|\.env|nvm\.sh)\b)|eval\s)/;
const MAX_DEPTH = 200;

function programOf(process: Process): string {
  return baseName(process.executable);
}

/** The script or module that an interpreter was given; none for code on the command line or on stdin. */
export function scriptOf(process: Process): string | undefined {
  if (!programs.isInterpreter(programOf(process))) return undefined;
  const args = process.args.slice(1);
  const first = args.findIndex((arg) => arg === "-" || !arg.startsWith("-"));
  const options = first < 0 ? args : args.slice(0, first);
  const inline = programs.isShell(programOf(process)) ? /^-[a-z]*c/ : /^-(?:[a-z]*[ce]|p|-eval)$/;
  return options.some((option) => inline.test(option)) || args[first] === "-" ? undefined : args[first];
}

/** Some plain tools can be given their instructions in a file, or on their input. */
function isInstructedElsewhere(process: Process, command: string): boolean {
  const args = process.args.slice(1);
  const program = programOf(process);
  if (program !== "sqlite3")
    return /^(?:sed|[gm]?awk)$/.test(program) && args.some((arg) => /^(?:-[a-zA-Z]*f|--file)/.test(arg));
  const statements = args.filter((arg) => !arg.startsWith("-")).slice(1);
  if (args.includes("-init") || /(?:^|["'\s])\.(?:read|restore|shell|system)\b/.test(command)) return true;
  if (statements.length > 0) return /\$\(|`/.test(command);
  return !/sqlite3[^|;&\n]*<<|\b(?:echo|printf) [^|$`]*\|\s*sqlite3/.test(command);
}

/** Answers who did something, and whether the command's own text shows that it would. */
export class ProcessTree {
  private readonly byId: Map<string, Process>;
  private readonly typed = new Map<string | undefined, boolean>();

  constructor(private readonly report: Pick<Report, "processes" | "command" | "workspace" | "home" | "tool">) {
    this.byId = new Map(report.processes.map((process) => [process.id, process]));
  }

  /** From the command's shell down to the process. */
  chain(id: string | undefined): Process[] {
    const chain: Process[] = [];
    let process = this.byId.get(id ?? "");
    for (; process && chain.length < MAX_DEPTH; process = this.byId.get(process.parent ?? "")) chain.unshift(process);
    return chain;
  }

  /** The program's name, or for an interpreter its script's. Anything can be given any name. */
  name(id: string | undefined): string {
    const process = this.byId.get(id ?? "");
    return process ? baseName(scriptOf(process) ?? process.executable) : "";
  }

  /** The same, for an installed program only: a script of the project's own has no name to be trusted by. */
  installedName(id: string | undefined): string {
    return this.byId.get(id ?? "")?.isInstalled ? this.name(id) : "";
  }

  /** An installed program that decides for itself what it writes: no shell, file tool or code given as text. */
  isInstalledTool(id: string | undefined): boolean {
    const name = this.installedName(id);
    return name !== "" && !programs.isInterpreter(name) && !programs.isPlainTool(name);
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
      (step) => this.isPlain(step) || (programs.isInterpreter(programOf(step)) && !scriptOf(step)),
    );
  }

  /** A package manager itself, not a script that it ran. The system's manager answers for its scripts too. */
  isInstaller(id: string | undefined): boolean {
    return programs.isPackageManager(this.installedName(id)) || this.isSystemInstaller(id);
  }

  isCodeTool(id: string | undefined): boolean {
    return programs.isCodeWriter(this.installedName(id));
  }

  /** git, run straight from the command's text. What it writes is what the history already held. */
  isGitInPlainSight(id: string | undefined): boolean {
    return (
      this.installedName(id) === "git" && this.isInPlainSight(id) && !this.byId.get(id ?? "")?.args.includes("apply")
    );
  }

  /** A git command that puts back an earlier state of files, whatever they held. */
  isDiscardingGit(id: string | undefined): boolean {
    return this.name(id) === "git" && (this.byId.get(id ?? "")?.args.some(programs.isDiscardingCommand) ?? false);
  }

  isSystemInstaller(id: string | undefined): boolean {
    return this.chain(id).some(
      (step) => programs.isSystemPackageManager(programOf(step)) && this.isSystemProgram(step),
    );
  }

  argumentsOf(id: string | undefined): string[] {
    return this.byId.get(id ?? "")?.args ?? [];
  }

  /** For example `rm (run by make > scripts/clean.sh)`. Arguments are left out, since they may hold withheld content. */
  describe(id: string | undefined): string {
    const labels = this.chain(id).flatMap((step) => (step.parent === undefined ? [] : (this.label(step) ?? [])));
    const steps = labels.filter((label, index) => baseName(label) !== baseName(labels[index - 1] ?? ""));
    const last = steps.pop();
    if (last === undefined) return this.report.tool ? `the ${this.report.tool.name} tool` : "the command";
    const callers = steps.length > 4 ? [steps[0], "…", ...steps.slice(-3)] : steps;
    return callers.length > 0 ? `${last} (run by ${callers.join(" > ")})` : last;
  }

  private label(process: Process): string | undefined {
    const program = programOf(process);
    const script = scriptOf(process);
    if (script === undefined && (programs.isShell(program) || program === "env")) return undefined;
    const path = posix.normalize(script ?? process.executable);
    const own = !path.startsWith("/") || isWithin(path, this.report.workspace);
    return (own ? shortPath(path, this.report) : baseName(path).replace(/-cli\.js$/, "")).slice(0, 120);
  }

  private isSystemProgram({ executable, isInstalled }: Process): boolean {
    return isInstalled === true && !isWithin(executable, this.report.workspace);
  }

  private isPlain(process: Process): boolean {
    if (process.parent === undefined) return true;
    if (!this.isSystemProgram(process)) return false;
    const program = programOf(process);
    if (!programs.isShell(program))
      return programs.isPlainTool(program) && !isInstructedElsewhere(process, this.report.command);
    const code = process.args[process.args.findIndex((arg) => /^-[a-z]*c/.test(arg)) + 1];
    return scriptOf(process) === undefined && code !== process.args[0] && this.report.command.includes(code ?? "\0");
  }
}
