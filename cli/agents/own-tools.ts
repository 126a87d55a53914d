import type { Agent, Answer, Call } from "./agent";
import { bounded } from "./bounded";
import { type Action, type EditAction, Refusal } from "./tools/action";
import type { Gate } from "./tools/gate";
import { checkRead } from "./tools/reads";
import { checkSearch } from "./tools/searches";

/** The API's limit. */
const MAX_INPUT_CHARACTERS = 100_000;

async function clearEdit(
  agent: Agent,
  call: Call,
  { changes, byCaper, recordedAs }: EditAction,
  gate: Gate,
): Promise<void> {
  const paths = changes.map(({ path }) => path);
  if (byCaper && !agent.acceptsEdits?.(call, paths)) {
    throw new Refusal(
      "Caper cannot tell what this tool would write, and this session's mode does not let Caper write in its place. Write the whole file instead.",
    );
  }
  const isRefusedAnyway = (): boolean => agent.refusesEdits?.(call, paths) ?? false;
  await gate.clear(
    { kind: "edit", changes, appliedBy: byCaper ? "caper" : "tool" },
    { ...recordedAs, isRefusedAnyway },
  );
}

/** Throws a `Refusal` unless a tool other than the shell may go on. It never says "allow": the agent's mode still applies. */
export async function checkOwnTool(
  agent: Agent,
  call: Call,
  action: Exclude<Action, { kind: "shell" }>,
  gate: Gate,
): Promise<Answer | undefined> {
  switch (action.kind) {
    case "read":
      for (const path of action.paths) checkRead(path, call.cwd);
      return undefined;
    case "search":
      bounded(() => checkSearch(action, call.cwd));
      return undefined;
    case "edit":
      await clearEdit(agent, call, action, gate);
      return action.pinned && { kind: "pinned", args: action.pinned };
    case "fetch":
      for (const url of new Set(action.urls)) {
        if (!/^https?:/i.test(url) || !URL.canParse(url))
          throw new Refusal(`${url} is not a whole http or https address.`);
        await gate.clear({ kind: "fetch", url });
      }
      return undefined;
    case "mcp": {
      const input = JSON.stringify(call.args)
        .slice(0, MAX_INPUT_CHARACTERS)
        .replace(/\p{Cs}$/u, "");
      await gate.clear({ ...action, input });
      return undefined;
    }
  }
}
