import { join } from "node:path";
import { installRoot } from "@/lib/machine/install-root";
import { isRoot } from "@/lib/machine/processes";
import { SETUPS, startRig } from "@/tests/sandbox/rig";
import { tempFolder } from "@/tests/support/cleanup";
import { makeWorkspace } from "@/tests/support/workspace";
import { bash, medians, printRatio, run } from "../support/measure";
import { type Subject, writeSourceFiles } from "./fixtures";

/** This project's own compile, type check, lint and those tests that need no service. */
const BUILD_AND_TEST = [
  "mkdir -p dist && cc -O2 -pthread -o dist/caper-sys worker/sandbox/native/*.c",
  "node_modules/.bin/tsc --incremental false",
  "node_modules/.bin/biome check .",
  "node_modules/.bin/vitest run tests/review tests/gate/ruling tests/gate/addresses tests/tuning/backtest tests/tuning/files",
].join(" && ");
const GREP = "! grep -r no-such-text src";

/** The command's time on an overlay of the folder, with no observer, and without mounting and unmounting. */
async function onBareOverlay(command: string, lower: string): Promise<number> {
  const script = `mkdir upper work merged && mount -t overlay -o "lowerdir=$0,upperdir=upper,workdir=work,volatile" none merged &&
    cd merged && TIMEFORMAT=%R && { time { ${command}; }; } 2>&1`;
  const namespace = isRoot() ? "-m" : "-rm";
  return 1000 * Number(await run("unshare", [namespace, "bash", "-c", script, lower], { cwd: tempFolder("overlay") }));
}

export async function buildAndTest({ runtime, submit }: Subject): Promise<void> {
  const clone = join(tempFolder("clone"), "caper");
  await run("git", ["clone", "-q", installRoot(), clone]);
  for (const path of ["node_modules", "lib/generated"])
    await run("cp", ["-a", join(installRoot(), path), join(clone, path)]);
  const times = await medians(
    { native: () => bash(BUILD_AND_TEST, clone), caper: () => submit(BUILD_AND_TEST, clone) },
    { rounds: 3 },
  );
  printRatio(`Build and test of this project, ${runtime}`, [times.caper, times.native], "native", 1.15);
}

export async function unpack({ runtime, submit }: Subject): Promise<void> {
  const { path } = makeWorkspace();
  const perFile: number[] = [];
  let target = 0;
  for (const count of [20_000, 200_000]) {
    const source = tempFolder("archive");
    writeSourceFiles(source, count);
    await run("tar", ["-cf", join(path, "files.tar"), "-C", source, "."]);
    const command = (): string => `mkdir unpacked${++target} && tar -xf files.tar -C unpacked${target}`;
    const subjects = {
      native: () => bash(command(), path),
      overlay: () => onBareOverlay(`${command()} && sync -f ..`, path),
      caper: () => submit(command(), path),
    };
    const isSmall = count === 20_000;
    const times = await medians(subjects, {
      rounds: isSmall ? 21 : 1,
      warmUps: +isSmall,
      before: () => bash("sync", "/"),
    });
    const measure = `Unpacking ${count.toLocaleString("en")} files, ${runtime}`;
    printRatio(measure, [times.caper, times.native], "native", isSmall ? 2.5 : undefined);
    printRatio(measure, [times.caper, times.overlay], "on a bare overlay, and flushed");
    perFile.push((times.caper / count) * 1000);
  }
  printRatio(
    `Time a file at 200,000 files, ${runtime}`,
    [perFile[1] ?? 0, perFile[0] ?? 0],
    "at 20,000",
    undefined,
    "µs",
  );
}

/** Below the app, because the app is the same for root and for an ordinary user. The time includes the report. */
export async function observedGrep(): Promise<void> {
  for (const setup of SETUPS) {
    const rig = await startRig(setup);
    const cwd: string = rig.workspace();
    writeSourceFiles(join(cwd, "src"), 50_000);
    rig.own(cwd);
    const subjects = {
      native: () => bash(GREP, cwd),
      untraced: () => onBareOverlay(GREP, cwd),
      caper: () => rig.try(GREP, cwd),
    };
    const times = await medians(subjects, { rounds: 7, before: () => bash("sleep 0.3", "/") });
    const measure = `\`grep -r\` over 50,000 files, ${setup.runtime} as ${setup.user}`;
    printRatio(measure, [times.caper, times.untraced], "untraced on an overlay", setup.user === "root" ? 1.5 : 2.5);
    printRatio(measure, [times.caper, times.native], "native");
    await rig.stop();
  }
}
