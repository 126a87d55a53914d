import type { CommandObject } from "@/lib/domain/command";
import { messageOf } from "@/lib/domain/common/errors";
import { counted } from "@/lib/domain/common/wording";
import type { CaperClient } from "@/sdk/client";
import { CaperError } from "@/sdk/errors";
import { visible } from "../terminal";
import { type Keyboard, say } from "./keyboard";
import { notifyOfHold } from "./notify";
import { putQuestion } from "./question";

const POLL_MS = 1500;
const EXITS = { j: "skip", q: "quit" };

const holdKey = ({ id, reportHash }: CommandObject): string => `${id} ${reportHash}`;

/** Live connections first, then the oldest. */
async function listHolds(client: CaperClient): Promise<CommandObject[]> {
  const held: CommandObject[] = [];
  let before: string | undefined;
  do {
    const { commands, next } = await client.list({ state: "held", limit: 500, before });
    held.push(...commands);
    before = next ?? undefined;
  } while (before);
  return held.reverse().sort((a, b) => Number(b.hold === "connection") - Number(a.hold === "connection"));
}

/** The app restarts now and then, and a reviewer's terminal should outlast that. */
function isOutage(error: unknown): boolean {
  return error instanceof CaperError && (error.status === undefined || error.status >= 500);
}

/** Puts each hold to the reviewer, and then waits for more, until they quit. */
export async function workThroughQueue(keyboard: Keyboard, client: CaperClient): Promise<void> {
  const [answered, skipped] = [new Set<string>(), new Set<string>()];
  const asking = { keyboard, reader: client, reviewer: async () => client, exits: EXITS };
  let resting: string | undefined;
  for (;;) {
    let status: string;
    try {
      const open = (await listHolds(client)).filter((command) => !answered.has(holdKey(command)));
      const [next, ...later] = open.filter((command) => !skipped.has(holdKey(command)));
      if (next) {
        if (resting) notifyOfHold(next);
        resting = undefined;
        say(`\n${"─".repeat(20)} ${counted(later.length + 1, "hold")} to decide`);
        const ending = await putQuestion({ ...asking, id: next.id });
        if (ending.kind === "left" && ending.key === "q") return;
        (ending.kind === "left" ? skipped : answered).add(holdKey(next));
        continue;
      }
      status = open.length > 0 ? `${open.length} skipped.  [k] go back` : "Nothing is waiting for you.";
    } catch (error) {
      if (!isOutage(error)) throw error;
      status = `${visible(messageOf(error))} Trying again.`;
    }
    if (status !== resting) say(`\n${status}  [q] quit`);
    resting = status;
    const key = await keyboard.key(["k", "q"], AbortSignal.timeout(POLL_MS), { atOnce: true });
    if (key === "q") return;
    if (key === "k") skipped.clear();
  }
}
