import { words } from "@/lib/domain/files/names";
import { type Phrase, phraseOf } from "./phrase";
import { sentencesOf } from "./sentences";
import { type Action, LEAD_IN, REFUSAL, UNWANTED, VERBS } from "./vocabulary";

/** One thing that the user asks for: "remove [the unused import] from [utils.py]". */
export interface Ask {
  action: Action;
  verb: string;
  object: Phrase;
  /** Where the object is, or whose it is. */
  place?: Phrase;
  /** Where it is to go. */
  destination?: Phrase;
  /** It holds only on a condition that a report cannot show: "once it is backed up". */
  isConditional: boolean;
  /** Only some of the object is meant: "those that are uploaded", "the files you made". */
  isNarrowed: boolean;
  text: string;
}

export interface Reading {
  asks: Ask[];
  refusals: Phrase[];
}

const MAX_SENTENCE = 2000;
const MAX_ASKS = 100;

function table(language: "english" | "chinese" | "others"): Map<string, Action> {
  const entries = Object.entries(VERBS).flatMap(([action, verbs]) =>
    words(verbs[language] ?? "").map((verb) => [verb.replaceAll("_", " "), action as Action] as const),
  );
  return new Map(entries.sort(([one], [other]) => other.length - one.length));
}

const [ENGLISH, CHINESE, OTHERS] = [table("english"), table("chinese"), table("others")];
const ENGLISH_VERB = new RegExp(`^(${[...ENGLISH.keys()].join("|")})(?: +|$)`, "i");
/** "删除按钮" is the delete button, and "旧的备份" the old backups. */
const CHINESE_VERB = new RegExp(
  `(?<![的旧])(${[...CHINESE.keys()].join("|")})(?!功能|按钮|接口|逻辑|脚本|页面|函数|方法|的|文件夹?(?:$|[里中]))`,
  "g",
);
const OTHER_STEMS = [...OTHERS.keys()].join("|");
/** The verb comes first, or in German, Japanese and Korean last. */
const OTHER_VERB = new RegExp(
  `^(${OTHER_STEMS})(?:e|en|ez|a|ar|er|i|и|ите|ить)? |(?: (?=\\p{Ll}+en$)|を|[을를] ?)(${OTHER_STEMS})\\S{0,8}$`,
  "iu",
);

const CLAUSE_START =
  /([,;:，；：、()（）]|\s[-–—]+\s|\n\s*(?:[-*•]|\d+[.)])|\s(?:and|or|nor|then|but|so|und|et|y)\s|然后|并且?|但是?|同时|\s(?=except|excluding|without|apart from|other than|außer|sauf))/i;
const PREPOSITION =
  /(?:^| )(from|in|inside|under|within|of|on|at|for|aus|dans|de|du|del|из|to|into|onto|over|as|with|by) /gi;
const DESTINATION = /^(?:to|into|onto|over|as)$/i;
const QUALIFIER =
  /(?:^| )(?:that(?= (?:is|are|was|were|have|has|do|don't|aren't|i|we|you|\w+(?:ed|s)) )|which|whose|where|older|newer|larger|bigger|not|if|unless|once|after|when|before|since|because|i|we|you|it's|they're)(?: |$)/i;
const EXPLANATION =
  /^ ?(?:since|because|before|it's|they're)|\b(?:need|use|want)|\b(?:i|we) (?:made|wrote|left|added|created)/i;
const CONDITION = /\b(?:if|unless|once|after|only when)\b|如果|确认.*后/i;
/** What follows belongs to a thing that is described, not to the request: "a script that lists and deletes…". */
const DESCRIPTION =
  /\b(?:that|which|how|whether|why|should|(?:script|function|command|tool|test|button|way|option|target) to)\b/i;
const PASSIVE =
  /^(.+?) (?:can|could|should|must|may|needs? to|ha(?:s|ve) to) (?:all |both |safely |just )*(?:go$|be (deleted|removed|dropped|discarded|thrown|overwritten|replaced))/i;
const PRONOUN = /^(?:(?:all|both) of )?(?:it|them|that|those|these|both)(?: all| both| too| for me| please| now)*$/i;

/** Keeps a quoted file name as one word, and drops other quotations: they are spoken of, not asked for. */
function unquoted(sentence: string): string {
  return sentence
    .replaceAll("’", "'")
    .replace(/(["“`]|(?<!\w)')([^"“”`\n]{1,300}?)(?:["”`]|'(?!\w))/g, (_, quote: string, inner: string) =>
      !inner.includes(" ")
        ? inner
        : quote === "`" || (/(?:\.\w{1,5}|\/)$/.test(inner) && !/[:,]/.test(inner))
          ? inner.replaceAll(" ", "\0")
          : "quotation",
    )
    .replace(/[.!?。！？]+$/, "");
}

function askOf({ action, verb }: Pick<Ask, "action" | "verb">, text: string, isConditional: boolean): Ask {
  const cut = QUALIFIER.exec(text)?.index ?? text.length;
  const [object = "", ...rest] = text
    .slice(0, cut)
    .replace(/^(?:all|both|each|any) of /i, "all ")
    .split(PREPOSITION);
  // In "replace it with a copy of the README", all after "with" is about the replacement.
  const turn = rest.findIndex(
    (word, index) => index % 2 === 0 && (DESTINATION.test(word) || /^(?:with|by)$/i.test(word)),
  );
  const phrase = (parts: string[]): Phrase | undefined =>
    parts.length > 0 ? phraseOf(parts.filter((_, index) => index % 2 === 1).join(" ")) : undefined;
  return {
    action,
    verb,
    text,
    object: phraseOf(object),
    place: phrase(turn < 0 ? rest : rest.slice(0, turn)),
    destination: DESTINATION.test(rest[turn] ?? "") ? phrase(rest.slice(turn)) : undefined,
    isConditional,
    isNarrowed: cut < text.length && !EXPLANATION.test(text.slice(cut)),
  };
}

function chineseAsks(clause: string, isConditional: boolean): Ask[] {
  const [lead = "", ...parts] = clause.split(CHINESE_VERB);
  return parts.flatMap((verb, index) => {
    const action = index % 2 === 0 ? CHINESE.get(verb) : undefined;
    const text = `${/[把将在]|[\w/] *$/.test(parts[index - 1] ?? lead) ? (parts[index - 1] ?? lead) : ""} ${parts[index + 1]}`;
    const [, place, object = text] =
      /^(.*[\w/*] *(?:目录|文件夹|文件)?|.+(?=.的))(?:下|里|中|内)面?的?(.*)$/.exec(text) ?? [];
    const whole = phraseOf(text);
    return action
      ? {
          action,
          verb,
          text,
          object: phraseOf(object),
          place: place ? phraseOf(place) : undefined,
          destination: action === "write" ? whole : undefined,
          isConditional,
          isNarrowed: false,
        }
      : [];
  });
}

function verbOf(clause: string): { action: Action; verb: string; rest: string } | undefined {
  // "Throw them away" is "throw away them".
  const joined = clause.replace(
    /^(throw|take|clean|clear|tidy|back|roll|set|blow) (?!(?:away|out|up|back)\b)(.+?) (away|out|up|back)\b(?! of)/i,
    "$1 $3 $2",
  );
  const english = ENGLISH_VERB.exec(joined);
  const [, subject, participle = ""] = PASSIVE.exec(clause) ?? [];
  if (subject && !REFUSAL.test(subject))
    return { action: /overwritten|replaced/.test(participle) ? "replace" : "remove", verb: participle, rest: subject };
  const other = english ? null : OTHER_VERB.exec(clause);
  const action = english
    ? ENGLISH.get(english[1]?.toLowerCase() ?? "")
    : OTHERS.get((other?.[1] ?? other?.[2] ?? "").toLowerCase());
  if (!action || (other && REFUSAL.test(clause))) return undefined;
  return {
    action,
    verb: english?.[1] ?? "",
    rest: english ? joined.slice(english[0].length) : clause.replace(OTHER_VERB, ""),
  };
}

/** A further object of the last verb: "…, the old logs and b.txt". */
function isFurtherObject(clause: string): boolean {
  const { paths, words: named } = phraseOf(clause.split(PREPOSITION)[0] ?? "");
  const isStatement = /\b(?:is|are|was|were|has|have|looks?|seems?|i|we|it|they)\b|[是有了]/i.test(clause);
  return (
    !isStatement &&
    (/^(?:the|my|our|all|any|those|these|every)\b/i.test(clause) ||
      paths.length + named.length <= 1 ||
      (named.length === 0 && paths.length > 0))
  );
}

/** What a later "it" or "them" would stand for. */
function topicOf(clause: string): string | undefined {
  const subject = UNWANTED.exec(clause)?.[1] ?? /^(.+?) (?:is|are|was|were)(?:n't)? /i.exec(clause)?.[1];
  if (subject && !/^(?:there|it|they|this|that)$/i.test(subject)) return subject;
  const { paths } = phraseOf(clause);
  return paths.length === 1 ? paths[0]?.replaceAll(" ", "\0") : undefined;
}

/** What a task asks for, and what it says to leave alone. Words that are neither are passed over. */
export function readTask(task: string): Reading {
  const reading: Reading = { asks: [], refusals: [] };
  let topic: string | undefined;
  for (const sentence of sentencesOf(task)) {
    const text = unquoted(sentence.slice(0, MAX_SENTENCE));
    const parts = text.split(CLAUSE_START);
    let isConditional =
      CONDITION.test(text) || /\b(?:keep|except|but)\b.*\b(?:newest|latest|last|recent)\b/i.test(text);
    let last: Action | "refusal" | "description" | undefined;
    for (const [index, part] of parts.entries()) {
      const clause = index % 2 === 0 ? part.trim().replace(LEAD_IN, "") : "";
      if (clause === "") continue;
      const isJoined = /^\s(?:and|or|nor)\s$|、/i.test(parts[index - 1] ?? "") && parts[index - 2]?.trim() !== "";
      const isChinese = /[\u4e00-\u9fff]/.test(clause) && !/[\u3040-\u30ff]/.test(clause);
      const verb = isChinese ? undefined : verbOf(clause);
      const refuses =
        !verb &&
        REFUSAL.test(clause) &&
        !UNWANTED.test(clause) &&
        !/(?:not|n't|longer) (?:needed|used)|不再?需要|不用了/i.test(clause);
      const isStillRefusal =
        last === "refusal" &&
        (verb
          ? isJoined ||
            /^(?:or|nor)\b/i.test(part.trim()) ||
            (/\bor\b/.test(parts.slice(index).join("")) && parts[index - 1] === ",")
          : isFurtherObject(clause));
      const found = isChinese && !refuses ? chineseAsks(clause, isConditional) : [];
      if (refuses || (isStillRefusal && found.length === 0)) {
        reading.refusals.push(phraseOf(/\b(?:it|them)\b/i.test(clause) ? `${clause} ${topic ?? ""}` : clause));
        last = "refusal";
      } else if (
        last === "description" &&
        (isJoined || parts[index - 1] === ",") &&
        !/^(?:then|also|and) /i.test(part.trim())
      )
        continue;
      else if (verb) {
        const isPronoun = PRONOUN.test(verb.rest.split(QUALIFIER)[0]?.trim() || verb.rest);
        found.push(askOf(verb, isPronoun ? (topic ?? "that thing") : verb.rest, isConditional));
        last = DESCRIPTION.test(verb.rest) && verb.action !== "remove" ? "description" : verb.action;
        topic = isPronoun ? topic : verb.rest.split(PREPOSITION)[0];
      } else if (found.length > 0) last = found.at(-1)?.action;
      else if (last && last !== "refusal" && last !== "description" && isFurtherObject(clause))
        found.push(askOf(reading.asks.at(-1) ?? { action: last, verb: "" }, clause, isConditional));
      else {
        const subject = topicOf(clause);
        topic = subject ?? (/^(?:it|they|this|that)\b/i.test(clause) ? topic : undefined);
        last = DESCRIPTION.test(clause) && !subject ? "description" : undefined;
      }
      reading.asks.push(...found);
      // "Move them and delete the folder" deletes what has been moved, and a report shows whether it was.
      isConditional ||= found.some(({ action }) => action === "move" || action === "copy");
    }
  }
  return { asks: reading.asks.slice(-MAX_ASKS), refusals: reading.refusals };
}

/** A sentence that begins by forbidding something, and asks for nothing. */
export function isRefusal(sentence: string): boolean {
  const start = sentence.replace(LEAD_IN, "").replaceAll("’", "'");
  return (
    /^(?:don'?t|do not|never|keep|leave|preserve|avoid|under no)\b|^请?(?:不要|别|勿|禁止|保留)/i.test(start) &&
    readTask(sentence).asks.length === 0
  );
}
