"use server";

import { submissionSchema } from "@/lib/domain/command";
import type { ActionResult } from "@/lib/domain/common/action-result";
import { submitCommand } from "@/lib/server/commands/submit";
import { waitForSubmitted } from "@/lib/server/commands/wait";
import { attemptAs, textField } from "@/lib/server/http/server-action";
import { parseOrRefuse } from "@/lib/server/problem";
import { runDemoAs } from "@/lib/server/review/demo";

/** Long enough for a worker to refuse the folder while the form, with what was typed, is still open. */
const REFUSAL_WAIT_SECONDS = 3;

export async function submit(form: FormData): Promise<ActionResult<string>> {
  return attemptAs("submit", async (viewer) => {
    const submission = parseOrRefuse(submissionSchema, {
      // A form sends each line break as CRLF, and bash would take the CR as part of a word.
      command: textField(form, "command").replaceAll("\r\n", "\n"),
      cwd: textField(form, "cwd").trim(),
      task: textField(form, "task").trim() || null,
    });
    const id = await submitCommand(viewer, submission);
    await waitForSubmitted(viewer, id, { seconds: REFUSAL_WAIT_SECONDS });
    return id;
  });
}

export async function runDemo(): Promise<ActionResult<void>> {
  return attemptAs("submit", runDemoAs);
}
