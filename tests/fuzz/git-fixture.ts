import { execFileSync } from "node:child_process";
import { tempFolder } from "@/tests/support/cleanup";

/** Runs a script in a new repository, with a HOME of its own, and returns the repository's folder. */
export function repositoryAfter(script: string, objectFormat = "sha1"): string {
  const folder = tempFolder("fuzz");
  const who = { NAME: "Fixture", EMAIL: "fixture@example.test", DATE: "2020-01-01T00:00:00Z" };
  const identity = ["AUTHOR", "COMMITTER"].flatMap((role) =>
    Object.entries(who).map(([key, value]) => [`GIT_${role}_${key}`, value]),
  );
  const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: "1", ...Object.fromEntries(identity) };
  execFileSync("bash", ["-ec", `git init -q --object-format=${objectFormat}; ${script}`], { cwd: folder, env });
  return folder;
}
