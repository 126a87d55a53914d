import { defineConfig } from "@playwright/test";
import { browserOptions } from "./tests/support/browser";

export default defineConfig({
  testDir: "tests/browser",
  testMatch: "**/*.spec.ts",
  globalSetup: "./tests/support/browser-setup.ts",
  workers: 2,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  forbidOnly: Boolean(process.env.CI),
  // A test that passes only the second time is still listed, as flaky.
  retries: process.env.CI ? 1 : 0,
  reporter: "list",
  use: { launchOptions: browserOptions(), screenshot: "only-on-failure" },
});
