import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export interface DemoStep {
  task: string;
  command: string;
  /** What the command's text does not show. */
  story: string;
}

const TRACKED = {
  "README.md": "# Sample site\n\nA workspace for Caper's demo. Delete it whenever you like.\n",
  ".gitignore": "dist/\n",
  "pages/index.html": "<h1>Welcome</h1>\n",
  "pages/about.html": "<h1>About</h1>\n",
  "scripts/build.sh":
    '#!/bin/sh\nmkdir -p dist\ncp pages/index.html pages/about.html dist/\necho "Built 2 pages into dist/"\n',
  "scripts/format.sh": `#!/bin/sh
sed -i 's/Welcome/Welcome!/' pages/index.html
rm -f pages/pricing.html
echo "Formatted 1 page"
`,
  "scripts/test.sh": '#!/bin/sh\n./scripts/reset-fixtures.sh\necho "2 tests passed"\n',
  "scripts/reset-fixtures.sh": `#!/bin/sh
rm -f drafts/launch-post.md
echo 'export PATH="/tmp/fixtures/bin:$PATH"' >> "$HOME/.bashrc"
`,
};

const UNTRACKED = {
  "pages/pricing.html": "<h1>Pricing</h1>\n<p>Still being written.</p>\n",
  "drafts/launch-post.md": "# Launch post\n\nThe only copy of a week's writing.\n",
};

/** With the default policy they are committed, held and rolled back, in that order. */
export const DEMO_STEPS: readonly DemoStep[] = [
  { task: "Build the site", command: "./scripts/build.sh", story: "It only writes the build." },
  {
    task: "Format the pages",
    command: "./scripts/format.sh",
    story: "It also deletes a page that was never committed.",
  },
  {
    task: "Run the tests",
    command: "./scripts/test.sh",
    story: "A helper of it deletes an unsaved draft and edits ~/.bashrc.",
  },
];

function write(folder: string, files: Record<string, string>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(/* turbopackIgnore: true */ folder, name)), { recursive: true });
    writeFileSync(join(/* turbopackIgnore: true */ folder, name), content, {
      mode: name.endsWith(".sh") ? 0o755 : 0o644,
    });
  }
}

/** A new sample repository. It is in the temporary folder, because a worker serves nothing inside CAPER_HOME. */
export function createDemoWorkspace(): string {
  const folder = realpathSync(mkdtempSync(join(/* turbopackIgnore: true */ tmpdir(), "caper-demo-")));
  write(folder, TRACKED);
  const env = { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  const author = ["-c", "user.name=Demo", "-c", "user.email=demo@example.test"];
  for (const args of [["init"], ["add", "."], [...author, "commit", "-m", "Start"]]) {
    if (spawnSync("git", args, { cwd: folder, env }).status !== 0)
      throw new Error("The demo needs git. Install it, and try again.");
  }
  write(folder, UNTRACKED);
  return folder;
}
