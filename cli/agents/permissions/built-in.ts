import type { Permission } from "./permission";

const READS = /^(ls|cat|pwd|echo|head|tail|wc|grep|rg|which|diff|stat|true|cd|git (status|log|diff|show))( |$)/;
const EDITS = /^(mkdir|touch|rm|rmdir|mv|cp) /;
/** What may lead out of the project, or make one of these programs write or run something. */
const REACHES_FURTHER = /^[/~]|=[/~]|^-\w+\/|\.\.|[${]|^--(output|pre|ext-diff|textconv|hostname-bin)/;

function inProject(programs: RegExp, source: string): Permission {
  return {
    decision: "allow",
    source,
    matches: ({ words, reads }) =>
      programs.test(words.join(" ")) &&
      words.join(" ") !== "cd" &&
      ![...words.slice(1), ...reads].some((word) => REACHES_FURTHER.test(word)),
  };
}

/** Agents run these without asking, but cannot recognise them once they are wrapped. Their own lists are longer. */
export const READING = inProject(READS, "a command that only reads");
export const EDITING = inProject(EDITS, "a mode that accepts edits");
