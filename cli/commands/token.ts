import { ROLES } from "@/lib/domain/roles";
import { createToken, listTokens, revokeToken } from "@/lib/server/team/tokens";
import { withDatabase } from "../database";
import { parseChoice } from "../options";
import { oneLine, print, table } from "../terminal";
import type { Arguments } from "../usage/arguments";

export async function main({ values, positionals }: Arguments<"token">): Promise<number> {
  const action = parseChoice("The action", positionals[0], ["create", "list", "revoke"]);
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
    if (!id) throw new Error("Give the token's id, from `caper token list`: caper token revoke ID");
    await withDatabase(() => revokeToken(id));
    print(`Revoked ${id}.`);
  }
  return 0;
}
