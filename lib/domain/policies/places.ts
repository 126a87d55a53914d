import { z } from "zod";

const linkSchema = z.object({
  /** As a policy writes it: absolute, or from `~`. */
  path: z.string(),
  real: z.string(),
});
export type Link = z.infer<typeof linkSchema>;

/** A folder that is, or was, a clone. Repositories are named as in `remotes.ts`. */
export const cloneSchema = z.object({
  top: z.string(),
  /** What its remotes named when the worker first saw it. */
  first: z.array(z.string()),
  /** What they have named since, or before. A command may have chosen these. */
  others: z.array(z.string()),
});
export type Clone = z.infer<typeof cloneSchema>;

/** What only the worker's machine can say about where policies lie. A report's paths are all real ones. */
export const placesSchema = z.object({
  /** The real folder that the command started in. */
  start: z.string(),
  /** Of the paths that policies name, those that lead through a symbolic link. */
  links: z.array(linkSchema),
  /** The top folders of the git repositories around the workspace and around the changed paths. */
  repositories: z.array(z.string()),
  /** The clones around those, and within what was deleted or moved. An older worker leaves it out. */
  clones: z.array(cloneSchema).optional(),
});
export type Places = z.infer<typeof placesSchema>;

/** What a policy's patterns are read from. */
export interface Anchors {
  /** For relative patterns. */
  roots: string[];
  /** For absolute ones. The home folder is among them, as `~`. */
  links: Link[];
}
