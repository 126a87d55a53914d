import { CaperClient } from "@/sdk/client";
import { CaperError } from "@/sdk/errors";
import { EXIT_CODES } from "@/sdk/outcome";
import { parseId } from "../options";
import { oneLine, print, printJson } from "../terminal";
import type { Arguments } from "../usage/arguments";

export async function main({ values, positionals }: Arguments<"undo">): Promise<number> {
  const id = parseId(positionals, "caper undo ID");
  const command = await new CaperClient().undo(id).catch((error) => {
    if (!(error instanceof CaperError && error.code === "forbidden")) throw error;
    throw new Error(
      "Undo is for reviewers and admins. Use the Undo button in the dashboard, or set CAPER_TOKEN to a reviewer's token.",
    );
  });
  const undone = command.state === "undone";
  if (values.json) printJson(command);
  else
    print(undone ? `Undone: ${oneLine(command.command)}` : `The undo is under way; \`caper show ${id}\` follows it.`);
  return undone ? 0 : EXIT_CODES.pending;
}
