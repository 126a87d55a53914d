import { promptForHold } from "../review/prompt/ask";
import type { Agent, Answer, Call, ShellContext } from "./agent";
import { bounded } from "./bounded";
import { isAllowed, objection } from "./permissions/permission";
import { Refusal } from "./tools/action";
import { type Context, followUpIn, unwrapped, wrap } from "./wrapper";

export interface ShellCall {
  command: string;
  shell: ShellContext;
  context: Context;
  /** A hold comes back at once, so that the agent's own prompt can ask about it. */
  asksInPrompt: boolean;
}

async function answerFor(
  agent: Agent,
  call: Call,
  { command, shell, context, asksInPrompt }: ShellCall,
): Promise<Answer> {
  const followUp = followUpIn(command);
  const { rule, allowed } = bounded(() => {
    const rules = agent.rules(call);
    const allowed = followUp !== undefined || agent.waivesPrompt(call) || isAllowed(rules, command);
    return { rule: objection(rules, command), allowed };
  });
  if (rule?.decision === "deny") throw new Refusal(`The user's own rule ${rule.source} denies this command.`);
  if (rule && !agent.canAsk(call)) {
    const reason = `The user's own rule ${rule.source} needs their approval, which a hook cannot ask for in this session of ${agent.title}.`;
    throw new Refusal(`${reason} Ask the user to run the command.`);
  }
  const [action, id] = followUp ?? [];
  const prompted = asksInPrompt && action === "wait" && id ? await promptForHold(id, call.input) : undefined;
  const options = prompted?.args ?? (asksInPrompt && !followUp && !shell.background ? ["--no-wait"] : []);
  const reason =
    prompted?.question ?? (rule && `Because of ${rule.source}, confirm running this through Caper: ${command}`);
  const args = { ...call.args, command: wrap(command, shell, context, { allowed: allowed && !reason, options }) };
  return reason ? { kind: "ask", args, reason } : { kind: "run", args, allowed };
}

/** Rewrites a command into a `caper run` call, unless the user's own rules stop it. */
export async function wrapCommand(agent: Agent, call: Call, shellCall: ShellCall): Promise<Answer> {
  if (/\0|\p{Cs}/u.test(shellCall.command)) {
    throw new Error("the command holds a NUL byte or broken Unicode, which no shell can be given");
  }
  // Caper's hook in another settings file may have had the command first. Then wrapping what is inside gives the same line.
  const inner = agent.chainsHooks ? unwrapped(shellCall.command) : undefined;
  const again = inner === undefined ? undefined : await answerFor(agent, call, { ...shellCall, command: inner });
  return again && "args" in again && again.args.command === shellCall.command
    ? again
    : answerFor(agent, call, shellCall);
}
