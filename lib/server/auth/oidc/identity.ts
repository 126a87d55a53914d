import { z } from "zod";
import { PERSON_ROLES, type PersonRole } from "@/lib/domain/roles";
import type { OidcSettings } from "../../settings";
import { emailSchema, nameSchema } from "../../team/person";

export type Claims = Record<string, unknown>;

/** What the provider says of a person. */
export interface Identity {
  subject: string;
  name?: string;
  /** Only an address that the provider vouches for. */
  email?: string;
  /** `unknown` if it sent no list, and `too_many` if it left the list out for its length. */
  groups: string[] | "unknown" | "too_many";
}

const groupsSchema = z.union([z.array(z.string()), z.string().transform((one) => [one])]);

/** Some providers send a boolean as text. */
const isTrue = (claim: unknown): boolean => /^(?:true|1)$/i.test(String(claim));

/** Entra ID's `email` is whatever a tenant's admin typed, unless `xms_edov` says that the tenant owns its domain. */
function vouchedAddress(claims: Claims): string | undefined {
  const isVouched = isTrue(claims.xms_edov ?? claims.email_verified);
  return isVouched ? emailSchema.safeParse(claims.email).data : undefined;
}

function groupsIn(sources: Claims[], claim: string): Identity["groups"] {
  const lists = sources.flatMap((claims) => groupsSchema.safeParse(claims[claim]).data ?? []);
  if (sources.some((claims) => groupsSchema.safeParse(claims[claim]).success)) return lists;
  const isCut = sources.some((claims) => claim in Object(claims._claim_names) || isTrue(claims.hasgroups));
  return isCut ? "too_many" : "unknown";
}

/** From the ID token and perhaps the userinfo answer. One source must both name an address and vouch for it. */
export function identityOf(token: Claims, userinfo: Claims | undefined, groupsClaim: string): Identity {
  const sources = userinfo && userinfo.sub === token.sub ? [token, userinfo] : [token];
  return {
    subject: String(token.sub),
    name: sources.map(({ name }) => nameSchema.safeParse(name).data).find(Boolean),
    email: sources.map(vouchedAddress).find(Boolean),
    groups: groupsIn(sources, groupsClaim),
  };
}

/** The strongest role that one of the groups gives. */
export function roleOf({ groups }: Identity, roleGroups: OidcSettings["roleGroups"]): PersonRole | undefined {
  if (!Array.isArray(groups)) return undefined;
  return PERSON_ROLES.find((role) => roleGroups?.[role].some((group) => groups.includes(group)));
}
