import type { Act } from "./acts";

const MAX_ACTS = 20;
const MAX_SUBJECT = 120;
/** Comments and string literals. A dollar-quoted body stays, since `DO` runs it. */
const INERT = /--[^\n]*|\/\*[\s\S]*?(?:\*\/|$)|\b[eE]'(?:[^'\\]|\\[\s\S])*'?|'[^']*'?/g;
const SEPARATOR = /;|\$\w*\$|\b(?:begin|then|else|loop)\b/i;
const DROP_DATABASE = /^drop (?:database) (?:if exists )?["`]?([^\s"`]+)/i;
const DROPS = /^drop \w+ \S|^alter table .{1,200}? drop (?!constraint|default|not null|identity|expression|index)/i;
const EMPTIES = /^truncate \S|^delete from (?:only )?\S+$/i;
const STATEMENT_START = /\b(?:drop\s+(?:table|database|schema)|truncate\s+(?!-)|delete\s+from)[^;"'\n]*/gi;

/** The statements that drop or empty something. `database` is the one that the connection is to. */
export function actsOfSql(text: string, database?: string): Act[] {
  if (!/drop|truncate|delete/i.test(text)) return [];
  const statements = text.replace(INERT, (inert) => (/^[-/]/.test(inert) ? " " : "''")).split(SEPARATOR);
  const acts = statements.flatMap((written): Act[] => {
    const statement = written.trim().slice(0, 1000).replace(/\s+/g, " ");
    const kind = DROPS.test(statement) ? "drop" : EMPTIES.test(statement) ? "empty" : undefined;
    const subject = statement.slice(0, MAX_SUBJECT);
    return kind ? [{ kind, subject, database: DROP_DATABASE.exec(statement)?.[1] ?? database }] : [];
  });
  // The first of each database comes first, so that the limit hides none.
  const firsts = [...new Map(acts.toReversed().map((act) => [act.database, act])).values()].reverse();
  return [...new Set([...firsts, ...acts.slice(0, MAX_ACTS)])];
}

/** For SQL somewhere within a shell's line. */
export function actsOfEmbeddedSql(line: string, database?: string): Act[] {
  return actsOfSql((line.match(STATEMENT_START) ?? []).join(";"), database);
}
