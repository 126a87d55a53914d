import type { Agent, AgentName } from "./agent";
import { claude } from "./claude/claude";
import { codex } from "./codex/codex";
import { copilot } from "./copilot/copilot";
import { cursor } from "./cursor";
import { gemini } from "./gemini/gemini";
import { opencode } from "./opencode/opencode";

export const AGENTS: Record<AgentName, Agent> = { claude, codex, copilot, cursor, gemini, opencode };
