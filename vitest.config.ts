import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Vitest starts the largest files first. These are small but take minutes, and would run alone at the end. */
const SLOW = /tests\/(?:package\/|sdk\/|sandbox\/crash|cli\/restarts)/;

class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isSlow = ({ moduleId }: TestSpecification): number => Number(SLOW.test(moduleId));
    return (await super.sort(files)).sort((left, right) => isSlow(right) - isSlow(left));
  }
}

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
    // Tests also wait a good deal, so two cores keep three busy.
    maxWorkers: 3,
    sequence: { sequencer: SlowFirst },
    testTimeout: 120_000,
    // The first hook that needs the app or the sandbox image waits for its build.
    hookTimeout: 900_000,
  },
});
