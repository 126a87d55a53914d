import { z } from "zod";

const linkSchema = z.object({
  /** As a policy writes it: absolute, or from `~`. */
  path: z.string(),
  real: z.string(),
});
export type Link = z.infer<typeof linkSchema>;

/** What only the worker's machine can say about where policies lie. A report's paths are all real ones. */
export const placesSchema = z.object({
  /** The real folder that the command started in. */
  start: z.string(),
  /** Of the paths that policies name, those that lead through a symbolic link. */
  links: z.array(linkSchema),
  /** The top folders of the git repositories around the workspace and around the changed paths. */
  repositories: z.array(z.string()),
});
export type Places = z.infer<typeof placesSchema>;

/** What a policy's patterns are read from. */
export interface Anchors {
  /** For relative patterns. */
  roots: string[];
  /** For absolute ones. The home folder is among them, as `~`. */
  links: Link[];
}
