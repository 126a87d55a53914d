import { createInterface } from "node:readline/promises";
import { describeStakes } from "@/lib/domain/fleet/revocation";
import { ROLES } from "@/lib/domain/roles";
import { readStakes } from "@/lib/server/fleet/stakes";
import { createToken, listTokens, replaceToken, revokeToken } from "@/lib/server/team/tokens";
import { withDatabase } from "../database";
import { parseChoice } from "../options";
import { oneLine, print, table, tell } from "../terminal";
import type { Arguments } from "../usage/arguments";

/** Says what a revocation costs, and at a terminal asks first. */
async function confirmRevocation(id: string): Promise<void> {
  const stakes = (await readStakes()).get(id);
  if (!stakes) return;
  tell(describeStakes(stakes));
  if (!process.stdin.isTTY) return;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question("Revoke it? [y/N] ").catch(() => "");
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim()))
    throw new Error(`Nothing was revoked. To replace it: caper token replace ${id}`);
}

export async function main({ values, positionals }: Arguments<"token">): Promise<number> {
  const action = parseChoice("The action", positionals[0], ["create", "list", "replace", "revoke"]);
  if (action === "create") {
    const role = parseChoice("--role", values.role, ROLES);
    print(await withDatabase(() => createToken({ ...values, role })));
  } else if (action === "list") {
    const rows = (await withDatabase(listTokens)).map(({ id, prefix, role, name, owner, revokedAt }) => [
      id,
      `${prefix}…`,
      role,
      revokedAt ? "revoked" : "active",
      oneLine(owner?.email ?? "-"),
      oneLine(name),
    ]);
    print(table([["ID", "TOKEN", "ROLE", "STATE", "OWNER", "NAME"], ...rows]));
  } else {
    const [, id] = positionals;
    if (!id) throw new Error(`Give the token's id, from \`caper token list\`: caper token ${action} ID`);
    if (action === "replace") {
      print(await withDatabase(() => replaceToken(id)));
    } else {
      await withDatabase(() => confirmRevocation(id).then(() => revokeToken(id)));
      print(`Revoked ${id}.`);
    }
  }
  return 0;
}
