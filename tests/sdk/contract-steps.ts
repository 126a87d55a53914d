import { file, localDir, Manifest } from "@openai/agents/sandbox";
import type { CaperClient } from "@/sdk/client";
import { CaperSandbox } from "@/sdk/deepagents";
import { type AgentOptions, CaperSandboxClient, CaperShell } from "@/sdk/openai-agents";
import { outcomeOf, stderrWithMessages } from "@/sdk/outcome";

function withOutcome(command) {
  const outcome = outcomeOf(command);
  const shown = { ...outcome, stdoutHex: outcome.stdout.toString("hex"), stderr: stderrWithMessages(outcome) };
  return { ...command, outcome: shown };
}

function patch(editor, operation) {
  return editor[operation.type.replace("_file", "File")](operation);
}

const text = (content) => content && Buffer.from(content).toString();
const withError = (result) => ({ error: null, ...result });

/** What each step of sdk/contract/cases.json means in TypeScript. */
export function stepsOf(options: AgentOptions & { client: CaperClient }) {
  const { client, cwd } = options;
  const [shell, deep, sandboxes] = [
    new CaperShell(options),
    new CaperSandbox(options),
    new CaperSandboxClient(options),
  ];
  let opened;
  const sandbox = async () => (opened ??= await sandboxes.create());
  return {
    run: ({ command, ...more }) => client.run(command, { cwd, ...more }).then(withOutcome),
    call: (call) => client.call(call).then(withOutcome),
    wait: ({ id, ...more }) => client.wait(id, more).then(withOutcome),
    get: ({ id }) => client.get(id).then(withOutcome),
    cancel: ({ id }) => client.cancel(id).then(withOutcome),
    stop: ({ id }) => client.stop(id).then(withOutcome),
    undo: ({ id }) => client.undo(id).then(withOutcome),
    decide: ({ id, ...decision }) => client.decide(id, decision).then(withOutcome),
    report: ({ id }) => client.report(id),
    list: (filter) => client.list(filter),
    status: () => client.status(),

    "openai.shell": async (action) => ({
      output: (await shell.run(action)).output.map((one) => ({ ...one, ...one.outcome })),
    }),
    "openai.patch": (operation) => patch(shell.editor, operation),

    async "sandbox.create"({ entries = {}, environment, localDir: src }) {
      const files = Object.fromEntries(Object.entries(entries).map(([path, content]) => [path, file({ content })]));
      opened = await sandboxes.create(
        new Manifest({ entries: src ? { copy: localDir({ src }) } : files, environment }),
      );
    },
    async "sandbox.resume"() {
      const stored = JSON.parse(JSON.stringify(await sandboxes.serializeSessionState(opened.state)));
      const state = await sandboxes.deserializeSessionState({ ...stored, manifest: opened.state.manifest });
      opened = await sandboxes.resume(state);
    },
    "sandbox.exec": async (args) => ({ output: await (await sandbox()).execCommand(args) }),
    "sandbox.patch": async (operation) => patch((await sandbox()).createEditor(), operation),
    "sandbox.read": async (args) => ({ content: text(await (await sandbox()).readFile(args)) }),

    "deep.execute": ({ command }) => deep.execute(command),
    "deep.write": ({ path, content }) => deep.write(path, content).then(withError),
    "deep.edit": (edit) => deep.edit(edit.path, edit.old, edit.new, edit.all).then(withError),
    "deep.read": ({ path }) => deep.read(path).then((result) => ({ ...result, content: text(result.content) })),
    "deep.delete": ({ path }) => deep.delete(path).then(withError),
    "deep.ls": ({ path }) =>
      deep.ls(path).then(({ error, files }) => ({ error, paths: files?.map(({ path }) => path) })),
    "deep.grep": ({ pattern, path }) => deep.grep(pattern, path),
    "deep.download": async ({ paths }) => ({
      files: (await deep.downloadFiles(paths)).map(({ error, content }) => ({ error, content: text(content) })),
    }),
  };
}
