// AGENT_MODEL=… node deepagents.mjs 'Build the project'
import { ChatOpenAI } from "@langchain/openai";
import { CaperSandbox } from "caper/deepagents";
import { createDeepAgent } from "deepagents";

const task = process.argv[2];
const agent = createDeepAgent({
  model: new ChatOpenAI({ model: process.env.AGENT_MODEL }),
  backend: new CaperSandbox({ task }),
});
const { messages } = await agent.invoke({ messages: [{ role: "user", content: task }] });
console.log(messages.at(-1).text);
