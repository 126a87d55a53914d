// These words only ever raise a score: they say that a command has no cause to alter sources.
const EDITING =
  /fix|format|\bfmt|lint|pretti|\bblack\b|isort|ruff|biome|codemod|refactor|renam|replac|rewrit|migrat|upgrad|updat|bump|version|patch|edit|chang|\badd|remov|implement|convert|sync|sort|tidy|install|\binit|set ?up|configur|--write|修|改|更新|添加|格式/i;
const READING =
  /test|build|compil|check|verif|packag|releas|deploy|publish|\bdist\b|back ?up|clean|prune|\bdocs?\b|reference|bench|coverage|report|audit|analy[sz]|profil|serve|\bstart|^make$|测试|构建|编译|检查/i;
const FORMATTING = /format|\bfmt|licen[cs]e|copyright|whitespace|格式/i;
const RESHAPING = /gen\b|generat|codegen|codemod|refactor|migrat|upgrad|snapshot|\s-u\b/i;

/** `reading` has no cause to alter sources, `formatting` none to alter their meaning, and `linting` none to add to it. */
export function purposeOf(command: string, task: string): "reading" | "formatting" | "linting" | "other" {
  // A task covers many commands, so it speaks only where the command says nothing.
  for (const text of [command, task]) {
    if (RESHAPING.test(text)) return "other";
    if (/lint/i.test(text)) return "linting";
    if (FORMATTING.test(text)) return "formatting";
    if (EDITING.test(text)) return "other";
    if (READING.test(text)) return "reading";
  }
  return "other";
}
