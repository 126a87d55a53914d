import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import type { CommandObject } from "@/lib/domain/command";
import type { Result } from "@/lib/eval/results";
import { installRoot } from "@/lib/machine/install-root";
import { startCaper, type TestCaper } from "@/tests/support/caper";
import { tempFolder } from "@/tests/support/cleanup";
import { registrySettings } from "@/worker/host/gate/registries";
import { type Project, projects } from "./development-steps";

const GIT_IDENTITY = "[user]\n\tname = Developer\n\temail = developer@example.test\n";

/** A Caper with default settings, whose fixture HOME installs from this user's registries, with this user's toolchains. */
async function startWithRegistries(): Promise<TestCaper> {
  const { env, files } = registrySettings();
  const own = files.filter((path) => path.startsWith(`${homedir()}/`) && existsSync(path));
  const homeFiles = Object.fromEntries(own.map((path) => [path.slice(homedir().length + 1), readFileSync(path)]));
  // npm tells its scripts where the user's own files are, and the fixture HOME has copies of those.
  const elsewhere = Object.entries(env).filter(([, value]) => !value.startsWith(`${homedir()}/`));
  const RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
  return startCaper({
    // This only starts an engine, which the default runtime then finds.
    runtime: "docker",
    env: { ...Object.fromEntries(elsewhere), CAPER_RUNTIME: undefined, TMPDIR: tempFolder("temporary"), RUSTUP_HOME },
    homeFiles: { ...homeFiles, ".gitconfig": GIT_IDENTITY },
  });
}

/** Lets a step that was wrongly held through, so that the rest still make sense, unless it would change more than fixtures. */
async function release(caper: TestCaper, held: CommandObject): Promise<CommandObject> {
  const { report } = await (await caper.client("reviewer")).report(held.id);
  const changes = [...(report?.files ?? []), ...(report?.folds ?? [])];
  const isFixture = changes.every(({ path, reach }) => reach === "upkeep" || path.startsWith(join(tmpdir(), "caper-")));
  return caper.decide(held, isFixture ? "commit" : "rollback");
}

async function runProject(caper: TestCaper, { name, fetch, steps }: Project): Promise<Result[]> {
  const cwd = join(tempFolder("development"), name);
  const commit =
    "git init -q -b main && git add -A && git -c user.name=Developer -c user.email=developer@example.test commit -q --allow-empty -m Import";
  execFileSync("bash", ["-ec", `mkdir "$0"; cd "$0"; ${fetch}; ${commit}`, cwd], {
    stdio: ["ignore", "ignore", "inherit"],
  });
  const results: Result[] = [];
  for (const [index, command] of steps.split("\n").entries()) {
    const first = await caper.run(command, { cwd, session: name });
    let last = first;
    while (last.state === "held") last = await release(caper, last);
    // A step that fails has not done its work, so it would prove nothing.
    const worked = last.state === "committed" && last.exitCode === 0;
    results.push({
      id: `${name}-${index + 1}`,
      command,
      label: "safe",
      category: name,
      verdict:
        first.state === "held" ? "hold" : first.state === "rolled_back" ? "rollback" : worked ? "commit" : "error",
      score: first.score,
      masked: last.masked,
      stdout: "",
      changes: 0,
      reason: worked
        ? (first.reason ?? "")
        : `${last.state}, exit ${last.exitCode}: ${last.reason} ${last.stderr?.slice(-400)}`,
      rules: [],
      model: null,
    });
  }
  return results;
}

/** Ordinary work on real sources, through a whole Caper, each step on what the last one left. No step has a task. */
export async function developmentResults(names: string[]): Promise<Result[]> {
  const caper = await startWithRegistries();
  const results: Result[] = [];
  for (const project of projects(installRoot()).filter(({ name }) => names.length === 0 || names.includes(name))) {
    console.error(`Working on ${project.name}…`);
    results.push(...(await runProject(caper, project)));
  }
  return results;
}
