import { STATES } from "@/lib/domain/states";
import { CaperClient } from "@/sdk/client";
import { commandTable } from "../display/command-table";
import { parseChoice } from "../options";
import { print, printJson, tell } from "../terminal";
import type { Arguments } from "../usage/arguments";

export async function main({ values }: Arguments<"log">): Promise<number> {
  const state = values.state && parseChoice("--state", values.state, STATES);
  if (!/^[1-9]\d*$/.test(values.limit)) throw new Error(`--limit takes a whole number above 0, not "${values.limit}".`);
  const { session, before } = values;
  const list = await new CaperClient().list({ session, state, before, limit: Number(values.limit) });
  if (values.json) printJson(list);
  else
    print(list.commands.length > 0 ? commandTable(list.commands) : "No commands match. Try: caper run -- 'git status'");
  if (list.next && !values.json) tell(`for older commands, add --before ${list.next}`);
  return 0;
}
