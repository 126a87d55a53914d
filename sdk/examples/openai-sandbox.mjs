// node openai-sandbox.mjs 'Build the project'
import { run } from "@openai/agents";
import { SandboxAgent } from "@openai/agents/sandbox";
import { CaperSandboxClient } from "caper/openai-agents";

const task = process.argv[2];
const sandbox = { client: new CaperSandboxClient({ task }) };
console.log((await run(new SandboxAgent({ name: "Developer" }), task, { sandbox })).finalOutput);
