import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { isDistinctive, isPlaceholder, isSecretName, looksRandom } from "./credential-words";

export interface SecretSpan {
  start: number;
  end: number;
  /** The secret's file, or the name of its shape. */
  source: string;
  /** False for a guess from the words around it, which is masked but is no evidence of a leak. */
  certain: boolean;
  encoding?: string;
}

// The first four match a whole URL or setting, or miss a key that was cut short; `SHAPES` covers them. The last
// would let a comment in the scanned text switch scanning off.
const REPLACED = /-(?:aws|basicauth|database-connection-string|privatekey|gcp|filter-comments)$/;
const SCANNERS = rules.filter(({ meta }) => !REPLACED.test(meta.id));

/** The secret is the last group of each pattern. */
const SHAPES: { source: string; certain: boolean; pattern: RegExp }[] = [
  {
    source: "private key",
    certain: true,
    pattern: /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----\s*((?:[\w+/=:,\s\\]|-(?!----)){16,16000})/dg,
  },
  { source: "aws key", certain: true, pattern: /\b((?:AKIA|ASIA)[A-Z0-9]{16})\b/dg },
  { source: "stripe key", certain: true, pattern: /\b([sr]k_live_\w{12,200}|whsec_\w{24,200})/dg },
  { source: "npm token", certain: true, pattern: /:_auth(?:Token)?=([\w+/=.-]{12,400})/dg },
  { source: "google key", certain: true, pattern: /\b(AIza[\w-]{35})/dg },
  { source: "github token", certain: true, pattern: /(gh[pousr]_[A-Za-z0-9]{30,250})/dg },
  { source: "api key", certain: false, pattern: /(?<![\w-])(sk[-_](?=[\w-]{0,60}\d)[\w-]{20,250})/dg },
  {
    source: "json web token",
    certain: false,
    pattern: /(?<![\w-])(eyJ[\w-]{8,2000}\.eyJ[\w-]{8,8000}\.[\w-]{8,2000})/dg,
  },
  { source: "password in a URL", certain: false, pattern: /:\/\/[^\s:/@'"]{0,100}:([^\s/'"]{3,200})@[\w[]/dg },
  {
    source: "bearer token",
    certain: false,
    pattern: /\b(?:Bearer|Authorization: (?:Basic|token)) (?=\S{0,80}[\d=]|\S{20})([\w.~+/=-]{8,4000})/dgi,
  },
  { source: "password hash", certain: false, pattern: /:(\$(?:[1567y]|2[aby]|apr1)\$[\w./$=]{12,200})/dg },
  {
    source: "password argument",
    certain: false,
    pattern:
      /(?:\b(?:mysql\w{0,5}|mariadb)\b[^\n|;&]{0,200}? -p|\bsshpass -p ?|\bcurl\b[^\n|;&]{0,200}? (?:-u|--user) ['"]?[\w.@-]{1,80}:)['"]?([^\s'"]{4,200})/dg,
  },
];

const ASSIGNMENT =
  /(?:secret|pass|pw|token|key|auth|cred|salt|dsn)[\w-]{0,20}(?=[\\"'=: \t])(?<=([\w.-]{1,80}))\\?["']?(=|[ \t]*[:=][ \t]*| )(\\?["']|)([^\s"'\\]{6,400})/dgi;
const LONG_WORD = /[\w.:/+=-]{20,}/g;
const CODE = /[()[\]{}<>]|^[A-Za-z_$][\w$]*(?:\??\.[A-Za-z_$][\w$]*)+[,;]?$|[,;]$|^[=:>&*]/;

function lintSpans(content: string): SecretSpan[] {
  const spans: SecretSpan[] = [];
  const origin = { line: 1, column: 0 };
  // The scanners are driven directly: secretlint's own runner is asynchronous, and its profiler keeps every call.
  for (const scanner of SCANNERS) {
    const source = `${scanner.meta.id.replace(/.*-rule-/, "")} token`;
    const handler = scanner.create(
      {
        sharedOptions: {},
        createTranslator: () => (messageId, data) => ({ message: "", messageId: String(messageId), data }),
        report: ({ range: [start, end] }) => spans.push({ start, end, source, certain: true }),
        ignore: () => undefined,
      },
      {},
    );
    handler.file?.({
      content,
      hasBOM: false,
      contentType: "text",
      filePath: "",
      physicalFilePath: undefined,
      ext: "",
      getFilePath: () => "",
      getPhysicalFilePath: () => undefined,
      locationToRange: () => [0, 0],
      rangeToLocation: () => ({ start: origin, end: origin }),
      positionToIndex: () => 0,
      indexToPosition: () => origin,
    });
  }
  return spans;
}

/** The scanners are slow on long texts, and every token that they know is one long word with a mark in it. */
function lintLongWords(text: string): SecretSpan[] {
  const words = [...text.matchAll(LONG_WORD)].filter(([word]) => /[_.-]/.test(word) && /[A-Z\d]/.test(word));
  const spans =
    words.length === 0 ? [] : lintSpans(words.map(([word]) => word).join("\n")).sort((a, b) => a.start - b.start);
  let [next, offset] = [0, 0];
  for (const { 0: word, index } of words) {
    for (let span = spans[next]; span && span.start <= offset + word.length; span = spans[++next]) {
      Object.assign(span, { start: span.start - offset + index, end: span.end - offset + index });
    }
    offset += word.length + 1;
  }
  return spans;
}

function shapeSpans(text: string): SecretSpan[] {
  return SHAPES.flatMap(({ source, certain, pattern }) =>
    [...text.matchAll(pattern)].flatMap((match) => {
      const value = (match[1] ?? "").trimEnd();
      const start = match.indices?.[1]?.[0] ?? 0;
      if (value === "" || isPlaceholder(value.replace(/^\$\w{1,4}\$/, ""))) return [];
      return [{ start, end: start + value.length, source, certain: certain && !value.endsWith("EXAMPLE") }];
    }),
  );
}

function isLiteralCredential(name: string, operator: string, quote: string, value: string): boolean {
  if (!isSecretName(name) || !isDistinctive(value)) return false;
  if (/^key$/i.test(name)) return looksRandom(value) && !CODE.test(value);
  const shellLike = /^--\w/.test(name) || (operator === "=" && name === name.toUpperCase());
  if (operator === " " && !shellLike) return false;
  if (quote === "" && CODE.test(value)) return false;
  return shellLike || (/\d/.test(value) && /[A-Za-z]/.test(value) && value.length >= 8);
}

function assignmentSpans(text: string): SecretSpan[] {
  const spans: SecretSpan[] = [];
  const pattern = new RegExp(ASSIGNMENT);
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const [, name = "", operator = "", quote = "", raw = ""] = match;
    const value = quote === "" && operator === "=" ? raw.replace(/(?:;|&&|&\w+=.*)$/, "") : raw;
    const start = match.indices?.[4]?.[0] ?? 0;
    if (isLiteralCredential(name, operator, quote, value)) {
      spans.push({ start, end: start + value.length, source: `value of ${name}`, certain: false });
    } else pattern.lastIndex = start;
  }
  return spans;
}

// Colour codes, escapes and other scripts' letters would hide the word boundary that a shape starts at.
const SEPARATORS = /\p{Cc}\[[\d;]{0,20}[mK]|\\[nrt]|[^\p{ASCII}]+/gu;

/** Where `text` holds something shaped like a credential. Spans may overlap. */
export function findTokens(text: string): SecretSpan[] {
  if (text.length < 10) return [];
  const plain = text.replace(SEPARATORS, (separator) => " ".repeat(separator.length));
  return [...lintLongWords(plain), ...shapeSpans(plain), ...assignmentSpans(plain)];
}
