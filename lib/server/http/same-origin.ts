import { Problem } from "../problem";
import { settings } from "../settings";

/** A browser sends its cookie with another site's request too, so a change must show that it comes from our page. */
export function requireSameOrigin({ method, headers }: Request): void {
  if (method === "GET" || method === "HEAD") return;
  const origin = headers.get("origin") ?? "";
  if (origin === settings().publicUrl) return;
  if (URL.canParse(origin) && new URL(origin).host === headers.get("host")) return;
  throw new Problem("forbidden", "This request did not come from Caper's own pages. From a program, use a token.");
}
