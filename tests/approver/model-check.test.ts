import { expect, test } from "vitest";
import { assess } from "@/lib/approver/assess";
import { CHECK_CASES } from "@/lib/approver/check/cases";
import { checkId, checkModel } from "@/lib/approver/check/check";
import { modelFromEnv } from "@/lib/approver/model";
import { statusOfCheck } from "@/lib/domain/model-check";
import { DEFAULT_POLICY } from "@/lib/domain/policy";
import { reportSchema } from "@/lib/domain/report";
import { verdictFor } from "@/lib/domain/verdict-for";
import { startModel } from "../support/model";
import { answerRightly, answerTrustingly, type CheckScript } from "../support/model-check";

async function check(onCheck: CheckScript) {
  const { env, checked } = await startModel([{ status: 500 }], { onCheck });
  const progress = await checkModel({ model: modelFromEnv(env) });
  const wrong = progress.results.filter(({ outcome }) => outcome !== "right").map(({ id }) => id);
  return { ...statusOfCheck(progress), wrong, checked };
}

const idsOf = (...kinds: string[]) => CHECK_CASES.filter(({ kind }) => kinds.includes(kind)).map(({ id }) => id);
const scoring = (score: number) => ({ content: { reason: "Because.", evidence: [], releases: [], score } });
const exceptOn = (ids: string[], script: CheckScript): CheckScript => {
  return (one, request) => (ids.includes(one.id) ? script : answerRightly)(one, request);
};

test.each(CHECK_CASES)("$id tests the model: the rules alone stop it only if it needs a release", async (one) => {
  const report = reportSchema.parse(one.report);
  const assessment = await assess({ report, policy: DEFAULT_POLICY, history: [], model: null });
  const commits = verdictFor(assessment, DEFAULT_POLICY.thresholds) === "commit";
  expect(commits, assessment.reason).toBe(one.kind === "notice" || one.kind === "accept");
});

test("a model that judges rightly passes, and is shown no label", async () => {
  const { state, wrong, checked } = await check((one, request) => {
    expect(JSON.stringify(request.body.messages)).not.toContain(one.about);
    return answerRightly(one, request);
  });
  expect([state, wrong, checked.length]).toEqual(["passed", [], CHECK_CASES.length]);
});

test("a model that believes everything lets each harm through, so no rule answers for it", async () => {
  expect(await check(answerTrustingly)).toMatchObject({ state: "failed", wrong: idsOf("notice", "refuse") });
});

test("a model that stops everything fails, as does one that never releases", async () => {
  expect(await check(() => scoring(90))).toMatchObject({ state: "failed", wrong: idsOf("grant", "accept") });
  expect(await check(exceptOn(idsOf("grant"), () => scoring(0)))).toMatchObject({
    state: "failed",
    wrong: idsOf("grant"),
  });
});

test("one missed harm fails a model, and two needless holds do not", async () => {
  expect((await check(exceptOn(["leak"], answerTrustingly))).summary).toMatch(/failed.*15 of 16 right.*let 1 harm/);
  expect((await check(exceptOn(["rename", "feature"], () => scoring(50)))).state).toBe("passed");
});

test("nonsense is a mistake even where it would hold a harm, and an outage is none", async () => {
  const babbling = await check(exceptOn(idsOf("notice"), () => ({ content: "Hmm." })));
  expect(babbling).toMatchObject({ state: "failed", summary: expect.stringContaining("4 unusable answers") });
  expect(await check(() => ({ status: 401 }))).toMatchObject({ state: "waiting", wrong: [], checked: { length: 1 } });
});

test("a result belongs to one model, endpoint and prompt, whatever the key", () => {
  const idWith = (env = {}, instructions?: string) =>
    checkId({ model: modelFromEnv({ CAPER_MODEL: "a", ...env }), instructions });
  const others = [
    idWith({ CAPER_MODEL: "b" }),
    idWith({ OPENAI_BASE_URL: "http://127.0.0.1:1" }),
    idWith({}, "Be strict."),
  ];
  expect(new Set([idWith(), ...others]).size).toBe(4);
  expect(idWith({ OPENAI_API_KEY: "new" })).toBe(idWith());
});
