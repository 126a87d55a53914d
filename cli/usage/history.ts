import { type Declaration, flag, JSON_OPTION, value } from "./declaration";

export const HISTORY = {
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
  rewind: {
    summary: "Take the files back to how they were before a prompt (reviewers and admins)",
    operands: "[NUMBER | ID]",
    about:
      "Alone, it lists this folder's latest prompts. With a prompt's number, or the id of a command that followed it, it shows what would change, and asks. Exit code: 0 rewound, 75 only previewed, 77 not rewound.",
    options: {
      session: value("NAME", "Only this session's prompts"),
      yes: { ...flag("Rewind without asking"), short: "y" },
      json: JSON_OPTION,
    },
    examples: ["caper rewind", "caper rewind 1"],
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
    summary: "Verify, sign, index or stream the audit history (on the server's machine)",
    operands: "verify | checkpoint | reindex | resend ROW",
    options: {
      checkpoint: { ...value("FILE", "Also check the chain against this checkpoint"), multiple: true },
      json: JSON_OPTION,
    },
    examples: ["caper audit checkpoint > checkpoint.json", "caper audit verify --checkpoint checkpoint.json"],
  },
} satisfies Record<string, Declaration>;
