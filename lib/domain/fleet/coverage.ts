import { z } from "zod";
import { listOf } from "../common/wording";

/** The place of a hook in a user's or an administrator's settings. Any other place is a project's folder. */
export const EVERYWHERE = "";
export const MAX_WATCHED_PROJECTS = 50;

const placesSchema = z.array(z.string().max(4095)).max(MAX_WATCHED_PROJECTS + 1);

/** `/coverage`: the coding agents on a worker's machine. */
export const coverageReportSchema = z.object({
  /** The projects that it looked in. */
  projects: placesSchema,
  agents: z
    .array(z.object({ name: z.string().min(1).max(40), title: z.string().max(100), hooked: placesSchema }))
    .max(40),
});
export type CoverageReport = z.infer<typeof coverageReportSchema>;

/** What the webhook is told. */
export const coverageLossSchema = z.object({
  id: z.string(),
  cause: z.enum(["hook_missing", "worker_silent", "token_revoked"]),
  workerId: z.string(),
  machine: z.string(),
  person: z.string().nullable(),
  ownerId: z.string().nullable(),
  agents: z.array(z.string()),
  /** Empty where it is lost for all projects. */
  projects: z.array(z.string()),
  reason: z.string(),
});
export type CoverageLoss = z.infer<typeof coverageLossSchema>;

export interface AgentPlaces {
  hooked: string[];
  /** Where it had the hook, and has it no more. */
  missing: string[];
  /** Where an admin has dismissed its loss. The hook for all projects would otherwise make that a loss again. */
  dismissed: string[];
}

/** A project that is no longer looked in, as after it was deleted, is neither lost nor restored. */
export function compareCoverage(
  before: AgentPlaces,
  hooked: string[],
  projects: string[],
): { missing: string[]; dismissed: string[]; lost: string[]; restored: string[] } {
  const wasHooked = (place: string): boolean => before.hooked.includes(place) || before.hooked.includes(EVERYWHERE);
  const dismissed = before.dismissed.filter((place) => !hooked.includes(place));
  const missing = [EVERYWHERE, ...projects]
    .filter((place) => !hooked.includes(place) && !dismissed.includes(place))
    .filter((place) => wasHooked(place) || before.missing.includes(place));
  return {
    missing,
    dismissed,
    lost: missing.filter((place) => !before.missing.includes(place)),
    restored: before.missing.filter((place) => hooked.includes(place)),
  };
}

export function describePlaces(places: string[]): string {
  return places.includes(EVERYWHERE) ? "the settings for all projects" : listOf(places);
}
