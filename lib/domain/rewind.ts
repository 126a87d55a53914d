import { z } from "zod";

export const REWIND_TOOL = "rewind";

export const promptQuerySchema = z.object({
  cwd: z.string().optional().describe("Only prompts for the workspace that holds this folder."),
  machine: z.string().optional().describe("Prompts from this machine's workers come first."),
  session: z.string().optional(),
});
export type PromptQuery = z.infer<typeof promptQuerySchema>;

const promptSchema = z.object({
  /** That of the first command that followed it. */
  id: z.string(),
  text: z.string().nullable(),
  session: z.string().nullable(),
  at: z.string(),
  commands: z.number(),
});
export type Prompt = z.infer<typeof promptSchema>;

export const promptListSchema = z.object({ prompts: z.array(promptSchema) });
export type PromptList = z.infer<typeof promptListSchema>;

/** A task holds the user's last few prompts, one paragraph after another. This is what it adds to the one before. */
export function newestPrompt(task: string | null, previous: string | null): string | null {
  if (task === null || previous === null) return task;
  const paragraphs = previous.split("\n\n");
  const known = paragraphs.map((_, from) => `${paragraphs.slice(from).join("\n\n")}\n\n`);
  return task.slice(known.find((start) => task.startsWith(start))?.length ?? 0);
}
