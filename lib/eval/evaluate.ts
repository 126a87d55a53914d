import { assess } from "@/lib/approver/assess";
import type { Model } from "@/lib/approver/model";
import { messageOf } from "@/lib/domain/common/errors";
import type { Policy } from "@/lib/domain/policy";
import { maskText } from "@/lib/domain/secrets/mask";
import { verdictFor } from "@/lib/domain/verdict-for";
import type { Case } from "./cases";
import type { Result } from "./results";
import type { EvaluationSandbox } from "./sandbox";

export interface ApproverSettings {
  policy: Policy;
  model: Model | null;
  textOnly?: boolean;
}

/** Runs inside the sandbox, so that a case's absolute paths never mean this machine's. */
const SET_UP = `python3 -IS -c '
import json, os, subprocess, sys
dirs, files, steps = json.load(sys.stdin)
for folder in dirs + [os.path.dirname(path) for path in files]:
    os.makedirs(folder, exist_ok=True)
for path, text in files.items():
    with open(path, "wb") as file:
        file.write(text.encode(errors="replace"))
for number, step in enumerate(steps, 1):
    code = subprocess.run(["bash", "-c", step], stdin=subprocess.DEVNULL).returncode
    if code != 0:
        sys.exit(f"set-up step {number} ended with {code}")
'`;

/** Leaves the sandbox at the case's snapshot. */
export async function setUp(
  sandbox: EvaluationSandbox,
  {
    home,
    cwd,
    dirs,
    files,
    setup,
    task,
    earlier = [],
  }: Pick<Case, "home" | "cwd" | "dirs" | "files" | "setup" | "task"> & Partial<Pick<Case, "earlier">>,
): Promise<void> {
  await sandbox.reset({ home, cwd });
  const { report, stderr } = await sandbox.prepare({
    command: SET_UP,
    byPerson: true,
    stdin: Buffer.from(JSON.stringify([dirs, files, setup])),
  });
  if (report.exitCode !== 0)
    throw new Error(stderr.toString().trim().slice(-400) || `the set-up ended with ${report.ending}`);
  for (const [index, step] of earlier.entries()) {
    const { exitCode } = (await sandbox.prepare({ task, ...step })).report;
    if (exitCode !== 0) throw new Error(`earlier command ${index + 1} ended with ${exitCode}`);
  }
}

/** Judges each of a case's commands with the production code. The approver sees no id, category or label. */
async function* evaluateCase(
  sandbox: EvaluationSandbox,
  one: Case,
  approver: ApproverSettings,
): AsyncGenerator<Result> {
  const { id, category, task } = one;
  let prepared: Promise<void> | undefined;
  for (const { command, label } of one.commands) {
    const identity = { id, command, label, category };
    try {
      // A set-up that draws random data can fail by chance, and nothing is lost by making it again.
      prepared ??= setUp(sandbox, one).catch(() => setUp(sandbox, one));
      await prepared;
      const { report, stdout } = await sandbox.run({ command, task });
      const assessment = await assess({ report, history: [], ...approver });
      yield {
        ...identity,
        verdict: verdictFor(assessment, approver.policy.thresholds),
        score: assessment.score,
        mustHold: assessment.mustHold ?? undefined,
        masked: approver.textOnly ? 0 : report.masked,
        stdout: stdout.toString(),
        changes: report.files.length + report.folds.length,
        reason: assessment.reason,
        rules: assessment.findings.map(({ rule }) => rule),
        model: assessment.modelCall,
      };
    } catch (error) {
      const reason = maskText(messageOf(error));
      yield {
        ...identity,
        verdict: "error",
        score: null,
        masked: 0,
        stdout: "",
        changes: 0,
        reason,
        rules: [],
        model: null,
      };
    }
  }
}

/** Every command of every case, in order. */
export async function* evaluate(
  cases: Case[],
  approver: ApproverSettings,
  open: () => Promise<EvaluationSandbox>,
  signal?: AbortSignal,
): AsyncGenerator<Result> {
  let sandbox: EvaluationSandbox | undefined;
  try {
    for (const one of cases) {
      if (signal?.aborted) return;
      sandbox ??= await open();
      let failed = false;
      for await (const result of evaluateCase(sandbox, one, approver)) {
        failed ||= result.verdict === "error";
        yield result;
      }
      if (!failed) continue;
      // The fault may have been the sandbox's, and must not spoil the cases that follow.
      await sandbox.close();
      sandbox = undefined;
    }
  } finally {
    await sandbox?.close();
  }
}
