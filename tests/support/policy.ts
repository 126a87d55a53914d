import type { TestCaper } from "./caper";

/** Settings that are left out take their defaults. */
export async function setPolicy(caper: TestCaper, policy: object, workspace?: string): Promise<void> {
  const response = await fetch(`${caper.url}/api/v1/policy?${new URLSearchParams(workspace ? { workspace } : {})}`, {
    method: "PUT",
    headers: { authorization: `Bearer ${await caper.token("admin")}`, "content-type": "application/json" },
    body: JSON.stringify(policy),
  });
  if (!response.ok) throw new Error(await response.text());
}
