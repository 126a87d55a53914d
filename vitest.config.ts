import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: { "@": fileURLToPath(new URL(".", import.meta.url)).replace(/\/$/, "") } },
  plugins: [
    {
      name: "markdown-as-text",
      transform: (text: string, id: string) => (id.endsWith(".md") ? `export default ${JSON.stringify(text)}` : null),
    },
  ],
  test: {
    include: ["tests/**/*.test.ts"],
    globalSetup: "tests/support/global-setup.ts",
    setupFiles: "tests/support/file-setup.ts",
    maxWorkers: 2,
    testTimeout: 120_000,
    // The first hook that needs the app or the sandbox image waits for its build.
    hookTimeout: 900_000,
  },
});
