import { messageOf } from "@/lib/domain/common/errors";
import { isRecord } from "@/lib/machine/files";
import { fromCurrentFolder } from "../current-folder";
import { asksInPrompt } from "../review/prompt/usable";
import { tell } from "../terminal";
import { type Agent, type AgentName, type Answer, type Call, type Json, listOf, textOf } from "./agent";
import { AGENTS } from "./agents";
import { upgradeNotice } from "./coverage";
import { type Launch, launchOf } from "./launch";
import { checkOwnTool } from "./own-tools";
import { outlast, type Rival } from "./rivals";
import { wrapCommand } from "./shell-tool";
import { findTask, rememberPrompt, rememberSkill, savedConversation } from "./task";
import { Refusal } from "./tools/action";
import { Gate } from "./tools/gate";
import type { Context } from "./wrapper";

export interface HookProcess {
  pid: number;
  signal?: AbortSignal;
}

function sessionOf(input: Json): string | undefined {
  return textOf(input.conversation_id) ?? textOf(input.session_id);
}

function folderOf(input: Json): string {
  return fromCurrentFolder(textOf(input.cwd) ?? textOf(listOf(input.workspace_roots)[0]));
}

function answerPrompt(name: AgentName, input: Json): Json | undefined {
  const { promptAnswer, showsNotices } = AGENTS[name];
  const isFirst = savedConversation(sessionOf(input)).turn === undefined;
  try {
    rememberPrompt(sessionOf(input) ?? "", textOf(input.prompt) ?? "", folderOf(input));
  } catch (error) {
    tell(`could not keep the prompt for the approver: ${messageOf(error)}`);
  }
  const systemMessage = isFirst && showsNotices ? upgradeNotice(name, folderOf(input)) : undefined;
  return systemMessage ? { ...promptAnswer, systemMessage } : promptAnswer;
}

function rivalsOf(agent: Agent, { tool, project, cwd, skill, launch }: Call): Rival[] {
  const listed = agent.rivals?.(tool, project ?? cwd, launch()) ?? [];
  // Only Linux shows whether another hook is running.
  return skill && launch().pid ? [...listed, { name: skill, path: "a skill" }] : listed;
}

async function judge(name: AgentName, call: Call, context: Context, gate: Gate): Promise<Answer | undefined> {
  const agent: Agent = AGENTS[name];
  const action = (Object.hasOwn(agent.tools, call.tool) ? agent.tools[call.tool] : agent.otherTool)?.(call);
  if (!action) throw new Error(`${call.tool} has no description`);
  const changes = action.kind === "shell" || action.kind === "edit";
  const rivals = changes ? rivalsOf(agent, call) : [];
  if (rivals.length > 0) await outlast(rivals, call.launch());
  if (action.kind === "shell") {
    return wrapCommand(agent, call, { ...action, context, asksInPrompt: asksInPrompt(name, call.input) });
  }
  const answer = await checkOwnTool(agent, call, action, gate);
  // Answering last counts only for a hook that gives the arguments.
  return answer ?? (rivals.length > 0 ? { kind: "pinned", args: call.args } : undefined);
}

async function answerTool(name: AgentName, input: Json, { pid, signal }: HookProcess): Promise<Answer | undefined> {
  const [tool, args] = [textOf(input.tool_name) ?? AGENTS[name].shellTool, input.tool_input];
  if (!isRecord(args)) throw new Error("the hook's input has no tool_input");
  const session = sessionOf(input);
  const conversation = savedConversation(session);
  let launch: Launch | undefined;
  const call: Call = {
    ...{ input, tool, args, cwd: folderOf(input), project: conversation.project, skill: conversation.skill },
    launch() {
      launch ??= launchOf(pid);
      return launch;
    },
  };
  const context: Context = {
    // A subagent has a shell of its own.
    session: session && [session, textOf(input.agent_id)].filter(Boolean).join("/").slice(0, 200),
    turn: conversation.turn ?? textOf(input.turn_id ?? input.prompt_id ?? input.generation_id)?.slice(0, 200),
    ...findTask(conversation, textOf(input.transcript_path)),
  };
  const gate = new Gate(call, context, signal);
  try {
    return await judge(name, call, context, gate);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.read) await gate.record(error.read);
    return { kind: "deny", reason: error.message };
  }
}

/** What to print for one call of the agent's hook. It throws when the tool must be blocked for want of an answer. */
export async function answerHook(
  hooked: AgentName,
  given: unknown,
  hook: HookProcess = process,
): Promise<Json | undefined> {
  if (!isRecord(given)) throw new Error("the hook's input is not a JSON object");
  const name = AGENTS[hooked].actualAgent?.(given) ?? hooked;
  const agent = AGENTS[name];
  const input = agent.normalise?.(given) ?? given;
  const event = textOf(input.hook_event_name) ?? agent.toolEvent;
  const skill = agent.skillWithHooks?.(input, folderOf(input));
  if (skill) rememberSkill(sessionOf(input) ?? "", skill);
  if (event === agent.promptEvent) return answerPrompt(name, input);
  if (event.toLowerCase() !== agent.toolEvent.toLowerCase()) return agent.events?.[event]?.(input);
  const answer = await answerTool(name, input, hook);
  return answer ? agent.answer(answer, given) : agent.plainAnswer;
}
