// node openai-agents.mjs 'Build the project'
import { Agent, applyPatchTool, run, shellTool } from "@openai/agents";
import { CaperShell } from "caper/openai-agents";

const task = process.argv[2];
const shell = new CaperShell({ task });
const agent = new Agent({ name: "Developer", tools: [shellTool({ shell }), applyPatchTool({ editor: shell.editor })] });
console.log((await run(agent, task)).finalOutput);
