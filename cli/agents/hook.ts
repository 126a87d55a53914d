import { isRecord } from "@/lib/machine/files";
import { fromCurrentFolder } from "../current-folder";
import { tell } from "../terminal";
import { type Agent, type Answer, type Json, listOf, textOf } from "./agent";
import { objection } from "./permissions/permission";
import { findTask, rememberPrompt } from "./task";
import { wrap } from "./wrapper";

function sessionOf(input: Json): string | undefined {
  return textOf(input.conversation_id) ?? textOf(input.session_id);
}

function answerFor(agent: Agent, input: Json, tool: Json): Answer {
  const { command } = tool;
  if (typeof command !== "string") throw new Error("the hook's input has no tool_input.command");
  if (/\0|\p{Cs}/u.test(command))
    throw new Error("the command holds a NUL byte or broken Unicode, which no shell can be given");
  const shell = agent.shellContext(input, tool);
  const project = textOf(input.cwd) ?? textOf(listOf(input.workspace_roots)[0]) ?? shell.cwd ?? ".";
  const rule = objection(agent.rules(fromCurrentFolder(project), input), command);
  if (rule?.decision === "deny")
    return { kind: "deny", reason: `The user's own rule ${rule.source} denies this command.` };
  if (rule && !agent.canAsk) {
    const reason = `The user's own rule ${rule.source} needs their approval, which a hook cannot ask for in ${agent.title}.`;
    return { kind: "deny", reason: `${reason} Ask the user to run the command.` };
  }
  const session = sessionOf(input);
  const wrapped = wrap(command, shell, {
    // A subagent has a shell of its own.
    session: session && [session, textOf(input.agent_id)].filter(Boolean).join("/").slice(0, 200),
    ...findTask(session, textOf(input.transcript_path)),
  });
  if (!rule) return { kind: "run", command: wrapped };
  return {
    kind: "ask",
    command: wrapped,
    reason: `Because of ${rule.source}, confirm running this through Caper: ${command}`,
  };
}

/** What to print for one call of the agent's hook. It throws when the command must be blocked for want of an answer. */
export function answerHook(agent: Agent, input: unknown): Json | undefined {
  if (!isRecord(input)) throw new Error("the hook's input is not a JSON object");
  if (input.hook_event_name === agent.promptEvent) {
    try {
      rememberPrompt(sessionOf(input) ?? "", textOf(input.prompt) ?? "");
    } catch (error) {
      tell(`could not keep the prompt for the approver: ${(error as Error).message}`);
    }
    return agent.promptAnswer;
  }
  const [name, tool] = [textOf(input.tool_name) ?? agent.shellTool, input.tool_input];
  if (!isRecord(tool)) throw new Error("the hook's input has no tool_input");
  if (name === agent.shellTool) return agent.answer(answerFor(agent, input, tool), tool);
  if (!agent.refusedTools.includes(name) || tool.command === undefined) return undefined;
  const reason = `Caper cannot judge a command that ${name} runs. Use ${agent.shellTool}, in the background if need be.`;
  return agent.answer({ kind: "deny", reason }, tool);
}
