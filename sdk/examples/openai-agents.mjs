// node openai-agents.mjs 'Build the project'
import { Agent, run, shellTool } from "@openai/agents";
import { CaperShell } from "caper/openai-agents";

const task = process.argv[2];
const agent = new Agent({
  name: "Developer",
  model: process.env.AGENT_MODEL,
  tools: [shellTool({ shell: new CaperShell({ task }) })],
});
console.log((await run(agent, task)).finalOutput);
