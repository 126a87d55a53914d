import { randomUUID } from "node:crypto";
import AxeBuilder from "@axe-core/playwright";
import { type Browser, type BrowserContextOptions, expect, type Page } from "@playwright/test";
import type { PersonRole } from "@/lib/domain/roles";
import type { TestCaper } from "../support/caper";
import { onCleanUp } from "../support/cleanup";
import { query } from "../support/sql";

const LAPTOP = { width: 1280, height: 720 };
const PHONE = { width: 390, height: 844 };

/** After `load`, React still holds streamed parts in hidden copies for a moment, and a locator would match those too. */
function waitForStreamedParts(page: Page): void {
  const goto = page.goto.bind(page);
  page.goto = async (url, options) => {
    const response = await goto(url, options);
    if (!options?.waitUntil) await expect(page.locator('div[hidden][id^="S:"]')).toHaveCount(0);
    return response;
  };
}

/** Signs the page in with a one-time link: as the first admin, or as this person. It ends on the queue. */
export async function signIn(page: Page, caper: TestCaper, email?: string): Promise<void> {
  waitForStreamedParts(page);
  await page.goto(await caper.signInLink(email));
  await expect(page.getByRole("heading", { name: "Queue" })).toBeVisible();
}

/** A browser of its own, signed in as a new person with this role. */
export async function openAs(
  browser: Browser,
  caper: TestCaper,
  role: PersonRole,
  { name = role, ...options }: BrowserContextOptions & { name?: string } = {},
): Promise<Page> {
  const id = randomUUID();
  const email = `${role}-${id.slice(0, 8)}@example.test`;
  const insert = "INSERT INTO users (id, name, email, role, email_verified) VALUES ($1, $2, $3, $4, true)";
  await query(caper.databaseUrl, insert, [id, name, email, role]);
  const context = await browser.newContext({ baseURL: caper.url, viewport: LAPTOP, ...options });
  onCleanUp(() => context.close());
  const page = await context.newPage();
  await signIn(page, caper, email);
  return page;
}

/** Collects script errors, hydration errors, CSP violations and `alert` boxes. Expect it to stay empty. */
export function watchErrors(page: Page): string[] {
  const errors: string[] = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => {
    if (message.type() === "error") errors.push(`${message.text()} at ${message.location().url}`);
  });
  page.on("dialog", (dialog) => {
    errors.push(`A dialog opened: ${dialog.message()}`);
    return dialog.dismiss();
  });
  return errors;
}

/** No axe violation and no sideways scroll, in light on a laptop and in dark on a phone, or the other way round. */
export async function expectAccessible(page: Page, { swap = false } = {}): Promise<void> {
  const looks = [
    { viewport: PHONE, colorScheme: swap ? "light" : "dark" },
    { viewport: LAPTOP, colorScheme: swap ? "dark" : "light" },
  ] as const;
  for (const { viewport, colorScheme } of looks) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await page.waitForFunction(() => document.getAnimations().every((it) => !(it instanceof CSSTransition)));
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    expect(found, `${page.url()} in ${colorScheme} at ${viewport.width}px`).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), page.url()).toBeLessThanOrEqual(
      viewport.width,
    );
  }
  await page.emulateMedia({ colorScheme: "light" });
}
