import { RULES } from "@/lib/domain/rules/findings";
import { query, sql } from "../db/sql";

/** By id: the built-in rules, then every rule that a policy has ever had, under its latest title. */
export async function ruleTitles(): Promise<Map<string, string>> {
  const own = await query<{ id: string; title: string }>(sql`
    SELECT DISTINCT ON (rule->>'id') rule->>'id' AS id, rule->>'title' AS title
    FROM policy_versions, jsonb_array_elements(document->'rules') AS rule
    ORDER BY rule->>'id', version DESC`);
  return new Map([...RULES, ...own].map(({ id, title }) => [id, title]));
}
