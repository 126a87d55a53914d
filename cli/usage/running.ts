import { type Declaration, flag, JSON_OPTION, MAX_WAIT, value } from "./declaration";

export const RUNNING = {
  run: {
    summary: "Run a command, and commit it only if what it did is safe",
    operands: "-- 'COMMAND'",
    about: "Exit code: the command's own if committed, 77 rolled back, 75 not decided yet, 69 Caper's own failure.",
    options: {
      task: value("TEXT", "What the user asked for, so that the approver knows what to expect"),
      "task-by-agent": flag("The task is not known to be the user's words, so it asks for nothing"),
      session: value("NAME", "Carry the folder and exported variables between commands"),
      turn: value("ID", "The same for all commands after one prompt, which a rewind takes back together"),
      worker: value("NAME", "Run it on this worker, in that machine's --cwd"),
      cwd: value("FOLDER", "Instead of the current folder"),
      "pin-cwd": flag("Start in that folder even if the session's last command moved"),
      timeout: value("SECONDS", "End the command after this long (default 600)"),
      "no-wait": flag("Return at once, with exit code 75, if it is held"),
      "max-wait": MAX_WAIT,
      background: flag("Start it as a job, such as a dev server"),
      stdin: flag("Always wait for standard input"),
      "no-stdin": flag("Never read standard input"),
      "cwd-fd": value("N", "Write the final working folder to this file descriptor"),
      json: JSON_OPTION,
    },
    examples: [
      "caper run -- 'make build'",
      "caper run --task 'Fix the failing test' --session fix -- 'npm test'",
      "caper run --background --session web -- 'npm run dev'",
    ],
  },
  wait: {
    summary: "Wait for a held or running command, and print its result",
    operands: "ID",
    options: {
      "max-wait": MAX_WAIT,
      "until-held": flag("Return with exit code 75 as soon as it is held anew"),
      grant: value("NAME", "For the hook: the answer that the user gave in the agent's prompt"),
      json: JSON_OPTION,
    },
    examples: ["caper wait ID"],
  },
  cancel: {
    summary: "End a queued, running or held command, and roll it back",
    operands: "ID",
    about: "Exit code: 0 once it is rolled back, 75 still rolling back, 69 too late or no command of yours.",
    options: {
      "max-wait": value("SECONDS", "Return after this long with exit code 75; the rollback goes on"),
      json: JSON_OPTION,
    },
    examples: ["caper cancel ID"],
  },
  jobs: {
    summary: "List, read and stop background jobs",
    operands: "[list | read ID | stop ID]",
    options: {
      session: value("NAME", "List only this session's jobs"),
      all: flag("List ended jobs too"),
      "max-wait": MAX_WAIT,
      json: JSON_OPTION,
    },
    examples: ["caper jobs", "caper jobs read ID", "caper jobs stop ID"],
  },
} satisfies Record<string, Declaration>;
