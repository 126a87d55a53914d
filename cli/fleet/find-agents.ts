import type { FindAgents } from "@/worker/host/coverage";
import { AGENTS } from "../agents/agents";
import { agentCoverage } from "../agents/coverage";

export function findAgents(project?: string): ReturnType<FindAgents> {
  return agentCoverage(project).map(({ agent, present, hooked }) => ({
    name: agent,
    title: AGENTS[agent].title,
    present,
    hooked: hooked.length > 0,
  }));
}
