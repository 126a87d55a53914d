import { messageOf } from "@/lib/domain/common/errors";
import { createDemoWorkspace, DEMO_STEPS } from "@/lib/machine/demo";
import type { Caller } from "../auth/caller";
import { submitCommand } from "../commands/submit";
import { waitForCommand } from "../commands/wait";
import { Problem } from "../problem";

const STEP_SECONDS = 60;

function createWorkspace(): string {
  try {
    return createDemoWorkspace();
  } catch (error) {
    const cause = messageOf(error);
    throw new Problem("unavailable", `${cause} Or run \`caper demo\` on your own machine.`);
  }
}

/** Runs the demo's commands for real, one after another, in a new sample workspace on the app's machine. */
export async function runDemoAs(viewer: Caller): Promise<void> {
  const cwd = createWorkspace();
  for (const { command, task } of DEMO_STEPS) {
    const id = await submitCommand(viewer, { command, task, cwd });
    const { cause, reason } = await waitForCommand(viewer, id, { seconds: STEP_SECONDS, seen: "" });
    if (cause === "refused") {
      throw new Problem(
        "refused",
        `${reason} If your worker is on another machine than the app, run \`caper demo\` there.`,
      );
    }
  }
}
