import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { median } from "@/lib/domain/common/lists";

/** One that resolves to a number has timed itself. */
export type Subjects<Name extends string> = Record<Name, () => Promise<unknown>>;

export interface Rounds {
  rounds: number;
  warmUps?: number;
  /** Runs before each subject, and is not timed. */
  before?: () => Promise<unknown>;
}

export async function run(
  program: string,
  args: string[],
  options: { cwd?: string; env?: NodeJS.ProcessEnv } = {},
): Promise<string> {
  const running = promisify(execFile)(program, args, { ...options, maxBuffer: 1 << 28 });
  running.child.stdin?.end();
  return (await running).stdout;
}

/** Node's pipes are sockets, on which bash may read ~/.bashrc. That would slow the baseline and flatter Caper. */
export function bash(command: string, cwd: string): Promise<string> {
  return run("bash", ["--norc", "-c", command], { cwd });
}

/** Each subject's median time in milliseconds. They take turns, so that a change in the machine's load hits all alike. */
export async function medians<Name extends string>(
  subjects: Subjects<Name>,
  { rounds, warmUps = 1, before }: Rounds,
): Promise<Record<Name, number>> {
  const names = Object.keys(subjects) as Name[];
  const times = new Map(names.map((name) => [name, [] as number[]]));
  for (let round = -warmUps; round < rounds; round++) {
    for (const name of names) {
      await before?.();
      const start = performance.now();
      const own = await subjects[name]();
      if (round >= 0) times.get(name)?.push(typeof own === "number" ? own : performance.now() - start);
    }
  }
  return Object.fromEntries([...times].map(([name, values]) => [name, median(values)])) as Record<Name, number>;
}

/** Prints one row of a Markdown table. */
export function printRatio(
  measure: string,
  [value, baseline]: [number, number],
  against: string,
  target?: number,
  unit = "ms",
): void {
  const ratio = value / baseline;
  const verdict = target === undefined ? "" : `${+target.toFixed(3)}: ${ratio <= target ? "met" : "missed"}`;
  const amount = (number: number): string => `${Math.round(number).toLocaleString("en")} ${unit}`;
  console.log(
    `| ${measure} | ${amount(value)} | ${against}, ${amount(baseline)} | ${ratio.toFixed(ratio < 0.5 ? 3 : 2)} | ${verdict} |`,
  );
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)] ?? Number.NaN;
}

export function positive(name: string, text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${name} must be a positive whole number, not "${text}".`);
  return Number(text);
}
