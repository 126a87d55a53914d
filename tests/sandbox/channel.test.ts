import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { workerEnd } from "@/worker/channel/calls";
import { Link } from "@/worker/host/sessions/link";
import { Channel } from "./rig-channel";

test.each([["a line of text\n"], ["\n"], ["\x01"], ["\0\0\0\0\0\0\0\0"], ["é"]])(
  "stray bytes on the supervisor's output (%j) fail the call, and say so",
  async (stray) => {
    const [input, output] = [new PassThrough(), new PassThrough()];
    const ended = new Promise((resolve) => output.on("finish", () => resolve("")).resume());
    const call = new Link({ input, output, ended, kill: async () => {} }).call("drop", { ids: [] });
    input.write(stray);
    await expect(call).rejects.toThrow("wrote something other than its messages");
  },
);

function joined() {
  const [down, up] = [new PassThrough(), new PassThrough()];
  return { worker: workerEnd(up, down), supervisor: new Channel(down, up, "supervisor") };
}

test("the worker takes no answer that does not have its call's shape", async () => {
  const { worker, supervisor } = joined();
  supervisor.handle("commit", () => ({ outcome: { kind: "committed" }, shell: { cwd: 7 } }));
  await expect(worker.call("commit", { id: "a", reportHash: "" })).rejects.toThrow(
    "the answer to commit is malformed (shell.cwd",
  );
});

test("nor a call whose id could lead to another route", async () => {
  const { worker, supervisor } = joined();
  const received = [];
  worker.handle("progress", ({ id }) => void received.push(id));
  const upload = { report: "", stdoutBase64: "", stderrBase64: "" };
  await expect(supervisor.call("progress", { id: "a/outcome?", upload })).rejects.toThrow(
    "the call to progress is malformed (id)",
  );
  await supervisor.call("progress", { id: "a", upload });
  expect(received).toEqual(["a"]);
});
