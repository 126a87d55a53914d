import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { makeWorkspace } from "@/tests/support/workspace";
import { bash, medians, printRatio } from "../support/measure";
import type { Subject } from "./fixtures";
import { repositoryOf } from "./fixtures";
import { dockerRunTrue, papersMethod, sandboxRuntime } from "./rivals";

const WRITE = "echo x >> a";
/** Lets the last subject's clean-up end, as it does between an agent's commands. */
const before = (): Promise<void> => sleep(50);
/** Until the JavaScript engines have compiled the path, as in a session of some length. */
const WARM_UPS = 100;

export async function warmUp({ submit }: Subject): Promise<void> {
  for (let count = 0; count < WARM_UPS; count++) await submit(WRITE, repositoryOf(1000));
}

export async function smallWrite({ runtime, caper, submit }: Subject): Promise<void> {
  const cwd = repositoryOf(1000);
  const [paper, srt] = [await papersMethod(cwd), await sandboxRuntime(cwd)];
  async function throughCli(): Promise<void> {
    const { code, stderr } = await caper.cli(["run", "--", WRITE], { cwd });
    if (code !== 0) throw new Error(stderr);
  }
  const subjects = {
    paper: () => paper(WRITE),
    srt: () => srt(WRITE),
    bash: () => bash(WRITE, cwd),
    cli: throughCli,
    api: () => submit(WRITE, cwd),
  };
  const times = await medians(subjects, { rounds: 15, before });
  printRatio(`Small write, API, ${runtime}`, [times.api, times.paper], "the paper's method", 1 / 8);
  printRatio(`Small write, API, ${runtime}`, [times.api, times.bash], "plain bash");
  printRatio(`Small write, \`caper run\`, ${runtime}`, [times.cli, times.paper], "the paper's method", 1 / 3);
  printRatio(`Small write, \`caper run\`, ${runtime}`, [times.cli, times.srt], "`srt`", 1 / 3);
}

export async function largeWorkspaces({ runtime, submit }: Subject): Promise<void> {
  const writeIn = (count: number): (() => Promise<void>) => {
    const cwd = repositoryOf(count);
    return () => submit(WRITE, cwd);
  };
  const subjects = { small: writeIn(1000), large: writeIn(50_000), huge: writeIn(500_000) };
  await bash("sync", "/");
  const times = await medians(subjects, { rounds: 31, warmUps: WARM_UPS, before });
  printRatio(`Small write among 50,000 files, ${runtime}`, [times.large, times.small], "1,000 files", 1.25);
  printRatio(`Small write among 500,000 files, ${runtime}`, [times.huge, times.small], "1,000 files", 1.25);
}

export async function rollback({ runtime, caper, submit }: Subject): Promise<void> {
  const [allowed, refused] = [makeWorkspace({ files: { a: "" } }).path, makeWorkspace({ files: { a: "" } }).path];
  const headers = { authorization: `Bearer ${await caper.token("admin")}` };
  const body = JSON.stringify({ thresholds: { hold: 0, rollback: 0 } });
  await fetch(`${caper.url}/api/v1/policy?workspace=${encodeURIComponent(refused)}`, { method: "PUT", headers, body });
  const subjects = {
    commit: () => submit(WRITE, allowed),
    rollback: () => submit(WRITE, refused, { state: "rolled_back" }),
  };
  const times = await medians(subjects, { rounds: 31, warmUps: 30, before });
  printRatio(`Rollback of a small write, ${runtime}`, [times.rollback, times.commit], "its commit", 1);
}

export async function firstCommand({ runtime, submit }: Subject): Promise<void> {
  const cwd = repositoryOf(1000);
  const times = await medians(
    { docker: dockerRunTrue, first: () => submit(WRITE, cwd, { session: randomUUID() }) },
    { rounds: 7, before },
  );
  printRatio(`A session's first command, ${runtime}`, [times.first, times.docker], "`docker run … true`", 3);
}
