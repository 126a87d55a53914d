import { Model, type ModelResult } from "@/lib/approver/model";
import type { Prompt } from "@/lib/approver/prompt";
import type { EvaluationSandbox } from "@/lib/eval/sandbox";

type Open = () => Promise<EvaluationSandbox>;

/** Keeps what a sandbox answered, so that the same cases can be judged again without running anything. */
export class SandboxRecording {
  private readonly calls: { question: string; answer: Promise<unknown> }[] = [];

  record(open: Open): Open {
    return async () => {
      const sandbox = await open();
      const keep = <T>(question: unknown, answer: Promise<T>): Promise<T> => {
        this.calls.push({ question: JSON.stringify(question), answer });
        return answer;
      };
      return {
        reset: (folders) => keep(folders, sandbox.reset(folders)),
        prepare: (step) => keep(step, sandbox.prepare(step)),
        run: (step) => keep(step, sandbox.run(step)),
        close: () => sandbox.close(),
      };
    };
  }

  replay(): Open {
    const calls = [...this.calls];
    const next = <T>(question: unknown): Promise<T> => {
      const call = calls.shift();
      if (call?.question !== JSON.stringify(question)) throw new Error("The replay has left the recorded run.");
      return call.answer as Promise<T>;
    };
    return async () => ({ reset: next, prepare: next, run: next, close: async () => undefined });
  }
}

/** Puts each prompt to the model once, whatever the trust, so that rows differ only in what is made of its answers. */
export class RememberingModel extends Model {
  private answers = new Map<string, ModelResult>();

  override withTrust(isTrusted: boolean): Model {
    return Object.assign(new RememberingModel(this.endpoint, isTrusted), { answers: this.answers });
  }

  override async ask(prompt: Prompt): Promise<ModelResult> {
    const key = JSON.stringify(prompt);
    const result = this.answers.get(key) ?? (await super.ask(prompt));
    this.answers.set(key, result);
    return { ...result, call: { ...result.call, isTrusted: this.isTrusted } };
  }
}
