export type { AgentOptions } from "./agent-session";
export { CaperEditor } from "./openai/editor";
export { CaperSandboxClient } from "./openai/sandbox-client";
export { CaperShell } from "./openai/shell";
