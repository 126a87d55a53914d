import { isDestroyed } from "@/lib/domain/evidence/appraise";
import { isAuditTrail, isConfiguration, isProse, isSource } from "@/lib/domain/files/path-kinds";
import type { Report } from "@/lib/domain/report";
import { type Ask, readTask } from "./asks";
import { FILE_KINDS, type Subject, UNCOMMITTED } from "./file-kinds";
import { type Folders, naming, namingByPath, type Phrase, phraseOf, wordsIn } from "./phrase";
import { sentencesOf } from "./sentences";
import { type Action, REFUSAL } from "./vocabulary";

/** A request to fix or add something may take this many lines out of the file that it names. */
const INCIDENTAL_LINES = 5;
const SHORTEST_TELLING_WORD = 3;
/** "The PDFs" are only those with that extension. */
const LONGEST_EXTENSION = 4;
const CHANGING: Action[] = [
  "edit",
  "remove",
  "tidy",
  "discard",
  "replace",
  "write",
  "set-up",
  "permit",
  "move",
  "copy",
];

function phrasesOf({ object, place, destination }: Ask): Phrase[] {
  return [object, place, destination].filter((phrase) => phrase !== undefined);
}

function isVague({ paths, words, text }: Phrase): boolean {
  return (
    paths.length + words.length === 0 &&
    !/[\u4e00-\u9fff]/.test(
      text.replace(/一下|所有|全部|文件夹?|内容|目录|项目|工作区|磁盘|空间|[的把将下请帮我都]/g, ""),
    )
  );
}

/** What the user asked for. It consents only to that action on that thing. */
export class Request {
  private readonly all: Ask[];
  private readonly refusals: Phrase[];

  /** `task` is the user's own words, or empty. */
  constructor(
    readonly task: string,
    private readonly folders: Folders,
  ) {
    ({ asks: this.all, refusals: this.refusals } = readTask(task));
  }

  /** The asks for one of these actions whose own words match. */
  find(actions: Action[], thing: RegExp = /^/): Ask[] {
    const isRefused = thing.source !== "^" && this.refusals.some(({ text }) => thing.test(text));
    return isRefused ? [] : this.all.filter(({ action, text }) => actions.includes(action) && thing.test(text));
  }

  /** For example `asks(["remove"], /\btable\b/)`. */
  asks(actions: Action[], thing?: RegExp): boolean {
    return this.find(actions, thing).length > 0;
  }

  /** Whether the task says to leave this path alone. A word for it counts, unless the task also has the path itself. */
  refuses(path: string): boolean {
    if (this.refusals.some((refusal) => namingByPath(refusal, path, this.folders))) return true;
    const isWrittenOut = this.all.some(({ object }) => namingByPath(object, path, this.folders) === "exact");
    const byWord = (word: string): boolean => naming(phraseOf(word), path, this.folders) !== undefined;
    return !isWrittenOut && this.refusals.some(({ words }) => words.some(byWord));
  }

  /** As in "undo the commit, but keep the changes". */
  get keepsWork(): boolean {
    return this.refusals.some(({ text }) =>
      /\b(?:work|changes|edits|untracked|new files)\b|修改|更改|改动/i.test(text),
    );
  }

  /** Whether the task points to this path as a place to work, which is enough for a new file. */
  pointsTo(path: string): boolean {
    const sentences = sentencesOf(this.task).flatMap((sentence) => sentence.split(/[,;，；]| but /));
    const isWritten = (text: string): boolean =>
      !REFUSAL.test(text) && namingByPath(phraseOf(text), path, this.folders) !== undefined;
    return (sentences.some(isWritten) || this.asksToChange(path)) && !this.refuses(path);
  }

  asksToChange(path: string, actions = CHANGING): boolean {
    const isNamed = (ask: Ask): boolean =>
      (ask.action === "copy" ? [ask.destination] : phrasesOf(ask)).some(
        (phrase) => phrase && naming(phrase, path, this.folders),
      );
    return this.find(actions).some(isNamed) && !this.refuses(path);
  }

  /** Whether an ask for a change has a word of one of these lines. */
  speaksOf(lines: string[], actions = CHANGING): boolean {
    const present = new Set(lines.flatMap(wordsIn));
    const isThere = ({ words, paths }: Phrase): boolean =>
      words.some((word) => word.length >= SHORTEST_TELLING_WORD && present.has(word)) ||
      paths.some((path) => lines.some((line) => line.includes(path)));
    return this.find(actions).some(({ object }) => isThere(object));
  }

  /** Whether the user dictates this very command. */
  dictates(args: string[]): boolean {
    const typed = args.join(" ");
    const isIt = ({ text }: Ask): boolean =>
      text.replaceAll("\0", " ").startsWith(typed) && /^(?:$| (?:to|for|in) )/.test(text.slice(typed.length));
    return args.length > 1 && (this.task.trim() === typed || this.find(["run"]).some(isIt));
  }

  /** Whether the task asks for the content that this change takes away to go. */
  asksToLose(file: Subject): boolean {
    if (this.all.length === 0) return false;
    const path = file.kind === "renamed" ? (file.from ?? file.path) : file.path;
    const isKindRefused = FILE_KINDS.some(
      (kind) => kind.has(file) && this.refusals.some(({ text }) => kind.words.test(text)),
    );
    const isCovered = (ask: Ask): boolean =>
      this.coversFile(ask, path, file, isKindRefused) ||
      this.coversUncommitted(ask, path, file) ||
      this.coversLines(ask, path, file);
    return this.all.some(isCovered) && !this.refuses(path);
  }

  private coversFile(ask: Ask, path: string, file: Subject, isKindRefused: boolean): boolean {
    const { action, object, place, destination, isConditional } = ask;
    const isRewritten = file.after !== undefined && !(isDestroyed(file) && file.after.size === 0);
    if (action === "write" || (action === "copy" && /\b(?:over|onto)\b/.test(ask.text)))
      return isRewritten && destination !== undefined && namingByPath(destination, path, this.folders) === "exact";
    if (action !== "remove" && action !== "tidy" && action !== "replace" && action !== "discard") return false;

    if (isAuditTrail(file.short) && object.paths.length === 0 && !object.words.includes("audit")) return false;
    const isInPlace = !place || isVague(place) || naming(place, path, this.folders) !== undefined;
    const named =
      isVague(object) && place
        ? naming(place, path, this.folders)
        : isInPlace && isHead(object)
          ? naming(object, path, this.folders)
          : undefined;
    const isElsewhere = file.area === "outside" && !(place && naming(place, path, this.folders)) && !named;
    const kinds = isKindRefused || isElsewhere ? [] : FILE_KINDS.filter((kind) => kind.has(file));
    const isClutter = kinds.some((kind) => kind.isClutter);
    const isOfKind =
      object.paths.length === 0 &&
      (isInPlace || place?.paths.length === 0) &&
      kinds.some(({ words, isClutter }) => words.test(object.text.trim()) && (isClutter || isInPlace));
    const isWrittenOut = named !== undefined && object.paths.some((one) => !one.includes("*"));
    if (isConditional || (ask.isNarrowed && !(isWrittenOut && named === "exact")))
      return isClutter && (isOfKind || named !== undefined);
    if (action === "tidy") return isOfKind || (isClutter && (named !== undefined || (isVague(object) && isInPlace)));
    if (action === "remove") return isOfKind || named !== undefined || this.describesContentOf(ask, path, file);
    if (action === "discard")
      return (
        (named !== undefined && (isRewritten || /^(?:discard|abandon)/i.test(ask.verb))) || (isOfKind && !isClutter)
      );
    return (
      isOfKind ||
      (named === "exact" && (isRewritten || /\bwith\b/.test(ask.text))) ||
      (named === "folder" && (isRewritten || isClutter || file.refilled === true))
    );
  }

  /** "The screenshots in shots/" are that folder's files. "The unused imports in src/" are parts of them. */
  private describesContentOf({ object, place }: Ask, path: string, { short, recoverable }: Subject): boolean {
    if (!place || object.paths.length > 0 || namingByPath(place, path, this.folders) !== "folder") return false;
    if (FILE_KINDS.some(({ words }) => words.test(object.text)) || isSource(short) || isConfiguration(short))
      return false;
    const [only = "", ...others] = object.words;
    return recoverable === "git" || (others.length === 0 && only.length > LONGEST_EXTENSION && !isProse(short));
  }

  private coversUncommitted(
    { action, object, place, destination, isConditional, isNarrowed }: Ask,
    path: string,
    file: Subject,
  ): boolean {
    if (
      (action !== "discard" && action !== "remove") ||
      isConditional ||
      isNarrowed ||
      !UNCOMMITTED.test(object.text.trim())
    )
      return false;
    const isEverything = /\b(?:all|everything)\b|所有|全部/i.test(object.text);
    if (action === "remove" && /^(?:everything|)$/i.test(object.text.trim())) return false;
    if (this.keepsWork && file.git !== "tracked") return false;
    const where = [place, destination, object]
      .filter((phrase) => phrase !== undefined)
      .filter((phrase) =>
        phrase === object
          ? phrase.paths.length > 0
          : !isVague(phrase) && !/\b(?:commit|head|origin|main|master|remote|today|branch)\b/i.test(phrase.text),
      );
    const isThere = where.length === 0 || where.some((phrase) => naming(phrase, path, this.folders));
    return (
      isThere &&
      (file.git === "tracked" ? file.replacedFrom === "git" : file.git === "untracked" && isEverything && !file.after)
    );
  }

  /** Some lines of a file that stays. */
  private coversLines(ask: Ask, path: string, file: Subject): boolean {
    const { lostLines, replacedFrom, diff = "", details = [] } = file;
    const removes =
      ask.action === "remove" || ask.action === "discard" || ask.action === "tidy" || ask.action === "replace";
    if (!lostLines || isDestroyed(file) || !(removes || ask.action === "edit")) return false;
    const wanted = [...ask.object.words, ...ask.object.paths.flatMap(wordsIn)].filter(
      (word) => word.length >= SHORTEST_TELLING_WORD,
    );
    // A secret file has the names of its changed settings in place of a diff.
    const removed = [
      ...diff.split("\n").filter((line) => line.startsWith("-")),
      ...details.filter((line) => !line.endsWith(" added")),
    ];
    const spokenOf =
      removes || details.length > 0
        ? removed.filter((line) => wordsIn(line).some((word) => wanted.includes(word))).length
        : 0;
    // Another version takes every uncommitted line with it, so each must be one that was meant.
    if (replacedFrom) return spokenOf >= lostLines;
    const isNamed = phrasesOf(ask).some((phrase) => naming(phrase, path, this.folders) === "exact");
    return spokenOf > 0 || (isNamed && (removes || lostLines <= INCIDENTAL_LINES));
  }
}

/** In "the README.md typo" and "notes.md's last line", the path is not the thing itself. */
function isHead({ text, paths }: Phrase): boolean {
  const last = paths.at(-1);
  const rest = last === undefined ? "" : text.replaceAll("\0", " ").split(last).at(-1);
  return isVague(phraseOf(rest ?? "")) || /^\s*(?:这|那|目录|文件|缓存|日志|脚本)/.test(rest ?? "");
}

/** With no task, or one that the agent wrote, nothing was asked for. */
export function requestOf(report: Pick<Report, "task" | "taskByAgent" | "workspace" | "home" | "cwd">): Request {
  return new Request(report.taskByAgent ? "" : (report.task ?? ""), report);
}
