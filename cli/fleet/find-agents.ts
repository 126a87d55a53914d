import type { FindAgents } from "@/worker/host/coverage";
import { agentCoverage } from "../agents/coverage";

export function findAgents(project?: string): ReturnType<FindAgents> {
  return agentCoverage(project).map(({ agent, title, present, hooked }) => ({
    name: agent,
    title,
    present,
    hooked: hooked.length > 0,
  }));
}
