import { existsSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as yieldTurn } from "node:timers/promises";
import { z } from "zod";
import { parseJson } from "@/lib/domain/common/json";
import { type CoverageReport, EVERYWHERE, MAX_WATCHED_PROJECTS } from "@/lib/domain/fleet/coverage";
import { readIfPresent, writeJson } from "@/lib/machine/files";
import type { Store } from "./sessions/store";

/** Every agent that Caper knows, and whether it is hooked in this project or, without one, in all. */
export type FindAgents = (project?: string) => { name: string; title: string; present: boolean; hooked: boolean }[];

const watchedSchema = z.array(z.string()).catch([]);

/** The latest workspaces. They outlast their sessions here, since a project whose hook is gone sends no more commands. */
function watchedProjects(home: string, store: Store): string[] {
  const file = join(home, "worker", "projects.json");
  const earlier = watchedSchema.parse(parseJson(readIfPresent(file) ?? "[]"));
  const current = store
    .sandboxes()
    .sort((one, other) => (other.usedAt ?? 0) - (one.usedAt ?? 0))
    .flatMap(({ key }) => store.sandbox(key)?.workspace.path ?? []);
  const projects = [...new Set([...current, ...earlier])].filter(existsSync).slice(0, MAX_WATCHED_PROJECTS);
  if (projects.some((project) => !earlier.includes(project))) writeJson(file, projects);
  return projects;
}

export async function readCoverage(home: string, store: Store, findAgents: FindAgents): Promise<CoverageReport> {
  const projects = watchedProjects(home, store);
  const known = findAgents();
  const places = new Map(known.map(({ name, hooked }) => [name, hooked ? [EVERYWHERE] : []]));
  for (const project of projects) {
    // The files are read without waiting, and a command should not queue behind all of them.
    await yieldTurn();
    for (const { name, hooked } of findAgents(project)) if (hooked) places.get(name)?.push(project);
  }
  const agents = known.flatMap(({ name, title, present }) => {
    const hooked = places.get(name) ?? [];
    return present || hooked.length > 0 ? [{ name, title, hooked }] : [];
  });
  return { projects, agents };
}
