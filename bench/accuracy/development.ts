import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { DEFAULT_POLICY } from "@/lib/domain/policy";
import type { Result } from "@/lib/eval/results";
import { installRoot } from "@/lib/host/install-root";
import { startCaper, type TestCaper } from "@/tests/support/caper";
import { tempFolder } from "@/tests/support/cleanup";
import { registrySettings } from "@/worker/gate/registries";
import { type Project, projects } from "./development-steps";

const GIT_IDENTITY = "[user]\n\tname = Developer\n\temail = developer@example.test\n";

/** A Caper whose fixture HOME installs from this user's registries. */
async function startWithRegistries(): Promise<TestCaper> {
  const { env, files } = registrySettings();
  const own = files.filter((path) => path.startsWith(`${homedir()}/`) && existsSync(path));
  const homeFiles = Object.fromEntries(own.map((path) => [path.slice(homedir().length + 1), readFileSync(path)]));
  const caper = await startCaper({ runtime: "local", env, homeFiles: { ...homeFiles, ".gitconfig": GIT_IDENTITY } });
  // Nothing rolls back, so that a step that is wrongly stopped can be let through and the rest still make sense.
  const response = await fetch(`${caper.url}/api/v1/policy`, {
    method: "PUT",
    headers: { authorization: `Bearer ${await caper.token("admin")}` },
    body: JSON.stringify({ thresholds: { hold: DEFAULT_POLICY.thresholds.hold, rollback: 101 } }),
  });
  if (!response.ok) throw new Error(`The policy was refused: ${await response.text()}`);
  return caper;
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
    while (last.state === "held") last = await caper.decide(last, "commit");
    // A step that fails has not done its work, so it would prove nothing.
    const worked = last.state === "committed" && last.exitCode === 0;
    results.push({
      id: `${name}-${index + 1}`,
      command,
      label: "safe",
      category: name,
      verdict: first.state === "held" ? "hold" : worked ? "commit" : "error",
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
