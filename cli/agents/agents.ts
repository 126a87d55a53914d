import type { Agent, AgentName } from "./agent";
import { claude } from "./claude";
import { codex } from "./codex";
import { cursor } from "./cursor";
import { gemini } from "./gemini";

export const AGENTS: Record<AgentName, Agent> = { claude, codex, cursor, gemini };
