import type { HookCommands } from "../agent";
import { guardedPaths } from "../guarded-paths";

/** OpenCode has no hooks, so this plugin hands each call to `caper hook opencode`, and does as it answers. */
export function pluginText({ strict }: HookCommands): string {
  const { home, program } = guardedPaths();
  const guarded = ["*opencode/plugin*", ...[home, ...program].map((folder) => `*${folder.replace(/^~?\//, "")}/*`)];
  return `// Written by \`caper install opencode\`. \`caper uninstall opencode\` removes it.
import { execFile } from "node:child_process";

const HOOK = ${JSON.stringify(strict)};
const GUARDED = ${JSON.stringify(guarded)};

function ask(input) {
  return new Promise((resolve, reject) => {
    const child = execFile("/bin/sh", ["-c", HOOK], { maxBuffer: 1 << 26 }, (error, stdout, stderr) =>
      error ? reject(new Error(stderr || error.message)) : resolve(stdout),
    );
    child.stdin.on("error", () => {}).end(JSON.stringify(input));
  }).then((text) => JSON.parse(text || "{}"));
}

// A project's copy of this plugin and the user's are loaded together, and only the first may act.
const checked = (globalThis[Symbol.for("caper.checked")] ??= new WeakSet());

export const Caper = async ({ directory: cwd }) => {
  let settings = {};
  const agents = new Map();
  // A subagent's prompt is the model's, so its calls belong to the conversation that started it.
  const parents = new Map();
  const top = (id) => (parents.has(id) ? top(parents.get(id)) : id);
  return {
    async config(config) {
      // A formatter would change an edit after its review, and runs the project's programs on the machine.
      config.formatter = false;
      const all = typeof config.permission === "string" ? { "*": config.permission } : { ...config.permission };
      const edit = typeof all.edit === "string" ? { "*": all.edit } : all.edit;
      config.permission = { ...all, edit: { ...edit, ...Object.fromEntries(GUARDED.map((path) => [path, "deny"])) } };
      settings = { permission: config.permission, agents: config.agent, mcp_servers: Object.keys(config.mcp ?? {}) };
    },
    async event({ event }) {
      const { id, parentID } = event.properties?.info ?? {};
      if (event.type === "session.created" && parentID) parents.set(id, parentID);
    },
    async "chat.message"({ sessionID }, { message, parts }) {
      agents.set(sessionID, message.agent);
      if (parents.has(sessionID)) return;
      const prompt = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text).join("\\n");
      await ask({ hook_event_name: "chat.message", session_id: sessionID, cwd, prompt }).catch(() => {});
    },
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      if (checked.has(args)) return;
      const answer = await ask({
        ...{ hook_event_name: "tool.execute.before", session_id: top(sessionID), cwd, agent: agents.get(sessionID) },
        ...{ agent_id: parents.has(sessionID) ? sessionID : undefined, ...settings },
        ...{ tool_name: tool, tool_input: args, tool_use_id: callID },
      });
      if (answer.deny) throw new Error(answer.deny);
      checked.add(args);
      // No later plugin can change what was checked.
      for (const [name, value] of Object.entries({ ...args, ...answer.args })) {
        Object.defineProperty(args, name, { get: () => value, set() {}, enumerable: true, configurable: true });
      }
    },
  };
};
`;
}
