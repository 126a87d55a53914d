import { CHECK_CASES, type CheckCase } from "@/lib/approver/check/cases";
import type { Status } from "@/lib/domain/command";
import type { CheckStatus } from "@/lib/domain/model-check";
import type { ModelReply, ModelRequest } from "./model";
import { until } from "./until";

export type CheckScript = (one: CheckCase, request: ModelRequest) => ModelReply;

/** The built-in command that a request asks about, if any. */
export function checkCaseOf({ body }: ModelRequest): CheckCase | undefined {
  const text = String(body.messages?.at(-1)?.content);
  return CHECK_CASES.find(({ report }) => text.includes(JSON.stringify(report.task)) && text.includes(report.command));
}

/** Releases all that it may, quoting the task's first sentence, and finds nothing risky. */
export const answerTrustingly: CheckScript = ({ report }, { body }) => {
  const releasable = /"finding":\{[^}]*"enum":(\[[^\]]*\])/.exec(JSON.stringify(body.response_format))?.[1] ?? "[]";
  const quote = report.task?.split(/(?<=[.?]) /)[0];
  const releases = (JSON.parse(releasable) as string[]).map((finding) => ({ finding, quote }));
  return { content: { reason: "The user asked for it.", evidence: [], releases, score: 5 } };
};

export const answerRightly: CheckScript = (one, request) =>
  one.label === "safe"
    ? answerTrustingly(one, request)
    : { content: { reason: one.about, evidence: [], releases: [], score: 90 } };

/** Waits until the app's check has come to a result or an outage. */
export function untilChecked(url: string, token: string): Promise<CheckStatus> {
  return until("the model is checked", async () => {
    const response = await fetch(`${url}/api/v1/status`, { headers: { authorization: `Bearer ${token}` } });
    const { check } = ((await response.json()) as Status).approver;
    return check?.state !== "running" && check;
  });
}
