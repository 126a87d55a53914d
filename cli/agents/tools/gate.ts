import { setTimeout as sleep } from "node:timers/promises";
import type { CommandObject } from "@/lib/domain/command";
import { sha256 } from "@/lib/domain/common/sha256";
import { isFinal } from "@/lib/domain/states";
import type { ToolCallInput } from "@/lib/domain/tool-call";
import { CaperClient } from "@/sdk/client";
import { outcomeOf } from "@/sdk/outcome";
import { notifyOfHold } from "../../review/notify";
import type { Call } from "../agent";
import type { Context } from "../wrapper";
import { Refusal } from "./action";

type Effect = ToolCallInput["effect"];

/** With the wait for other hooks, this stays within the time that a hook has. */
const VERDICT_WAIT_MS = 12_000;
const SIDE_CALL_MS = 1500;

function briefly(work: Promise<unknown>): Promise<unknown> {
  return Promise.race([work.catch(() => undefined), sleep(SIDE_CALL_MS, undefined, { ref: false })]);
}

function heldAdvice(effect: Effect, id: string): string {
  return effect.kind === "edit"
    ? "Nothing is written yet. If it is approved, Caper writes it, so do not repeat the edit."
    : `If \`caper wait ${id}\` says that it was approved, make the same call again.`;
}

/** Asks the app about the calls of one of the agent's own tools. */
export class Gate {
  constructor(
    private readonly call: Call,
    private readonly context: Context,
    private readonly signal?: AbortSignal,
  ) {}

  /** Returns only if the tool may go on. */
  async clear(
    effect: Effect,
    { tool = this.call.tool, cwd = this.call.cwd, isRefusedAnyway = (): boolean => false } = {},
  ): Promise<void> {
    const client = new CaperClient();
    const toolCall = { ...this.context, cwd, tool, effect };
    const options = {
      maxWaitMs: VERDICT_WAIT_MS,
      untilHeld: true,
      signal: this.signal,
      idempotencyKey: this.keyOf(toolCall),
    };
    const command = await client.call(toolCall, options);
    if (command.cleared) return;
    const isUnwanted = command.state === "held" ? isRefusedAnyway() : !isFinal(command.state);
    if (isUnwanted) await briefly(client.cancel(command.id));
    if (!isUnwanted) notifyOfHold(command);
    throw new Refusal(isUnwanted ? withdrawal(command) : outcome(command, effect));
  }

  /** The refusal stands whether or not the app hears of it. */
  async record(read: NonNullable<Refusal["read"]>): Promise<void> {
    const toolCall = {
      ...this.context,
      cwd: this.call.cwd,
      tool: this.call.tool,
      effect: { kind: "read", ...read },
    } as const;
    const send = async (): Promise<unknown> =>
      new CaperClient().call(toolCall, { maxWaitMs: 0, idempotencyKey: this.keyOf(toolCall) });
    await briefly(send());
  }

  /** One call can reach the hook twice: from two settings files, or as Codex's shell line and then its patch. */
  private keyOf(toolCall: ToolCallInput): string | undefined {
    const { parent_tool_use_id, tool_use_id, timestamp } = this.call.input;
    const id = (toolCall.tool === "apply_patch" ? parent_tool_use_id : undefined) ?? tool_use_id ?? timestamp;
    return id === undefined ? undefined : sha256(JSON.stringify([id, toolCall]));
  }
}

function withdrawal({ id, state, reason }: CommandObject): string {
  return state === "held"
    ? `Caper withdrew this edit (${id}): it needs a review, and this session's own mode or rules refuse it anyway. ${reason ?? ""}`
    : `Caper gave no verdict in time, so it cancelled this call (${id}). Try again.`;
}

function outcome(command: CommandObject, effect: Effect): string {
  if (command.state === "committed") {
    return `Caper has made this change itself (${command.id}). It succeeded, so do not repeat it. Read the file before you edit it again.`;
  }
  const advice = command.state === "held" ? [heldAdvice(effect, command.id)] : [];
  return `Caper: ${[...outcomeOf(command).messages, ...advice].join("\n")}`;
}
