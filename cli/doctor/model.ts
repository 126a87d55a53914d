import { modelFromEnv } from "@/lib/approver/model";
import type { Status } from "@/lib/domain/command";
import { describeCheck } from "@/lib/domain/model-check";
import type { Check } from "@/worker/host/doctor";
import { check } from "./check";

async function callModel(status: Status | undefined): Promise<Check> {
  const served = status?.approver.model;
  if (served && !process.env.CAPER_MODEL) {
    const remedy = "To call it, run `caper doctor` with the server's CAPER_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY.";
    return { name: "model", status: "warn", detail: `the app uses ${served}, which was not called from here`, remedy };
  }
  return check(
    "model",
    "Check CAPER_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY. Until it answers, its commands are held.",
    async () => {
      const model = modelFromEnv(process.env);
      if (!model) return "none is set, so the rules score alone";
      const { failure, call } = await model.ask({
        version: "doctor",
        system: 'Answer with JSON only: {"reason": "a test", "evidence": [], "score": 0}',
        user: "This is a test of the connection.",
        ids: [],
        releasable: [],
      });
      if (failure) throw new Error(call.error ? `${failure} The endpoint's error: ${call.error}` : failure);
      return `${model.name} answered in ${call.latencyMs} ms`;
    },
  );
}

/** The result that the app has stored for its own model. */
function storedCheck(status: Status | undefined): Check[] {
  const name = "model check";
  const { model, check } = status?.approver ?? {};
  if (!status || !check) {
    const detail = "only the app checks a model, and none that uses this one is running";
    const remedy = "Start `caper up` with these settings.";
    return process.env.CAPER_MODEL?.trim() && !model ? [{ name, status: "warn", detail, remedy }] : [];
  }
  const page = `${status.url}/tuning/model`;
  const remedy = {
    passed: undefined,
    running: `Wait for it to finish. ${page} shows its progress.`,
    waiting: `Put the endpoint right, and the check goes on by itself. ${page} has the endpoint's own error.`,
    failed: `Set CAPER_MODEL to a stronger model. ${page} shows each answer, and lets an admin check again.`,
  }[check.state];
  return [{ name, status: remedy ? "warn" : "ok", detail: `${model}: ${describeCheck(check)}`, remedy }];
}

export async function checkModel(status: Status | undefined): Promise<Check[]> {
  return [await callModel(status), ...storedCheck(status)];
}
