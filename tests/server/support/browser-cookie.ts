import { createSignInLink } from "@/lib/server/team/sign-in-link";

export function cookiesOf(response: Response): string {
  return response.headers
    .getSetCookie()
    .map((cookie) => cookie.split(";")[0])
    .join("; ");
}

/** Signs the person in with a one-time link, and returns their Cookie header. */
export async function cookieFor(url: string, email?: string): Promise<string> {
  return cookiesOf(await fetch(await createSignInLink(url, email), { redirect: "manual" }));
}
