import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";

export function write(path, content) {
  return { kind: "write", path, contentBase64: Buffer.from(content).toString("base64") };
}

export function remove(path) {
  return { kind: "delete", path };
}

function treeOf(root, folder = "") {
  const entries = readdirSync(join(root, folder)).flatMap((name) => {
    const [path, stats] = [join(folder, name), lstatSync(join(root, folder, name))];
    if (stats.isDirectory()) return name === ".git" ? [] : [[path, stats.mode], ...Object.entries(treeOf(root, path))];
    return [
      [path, [stats.mode, stats.isFile() ? readFileSync(join(root, path), "latin1") : readlinkSync(join(root, path))]],
    ];
  });
  return Object.fromEntries(entries);
}

/** An agent with a shell and file tools, in a session of its own. */
export async function agentIn(caper, workspace, task = "Work on the project", given = {}) {
  const client = await caper.client();
  const context = { cwd: workspace.path, session: randomUUID(), task, turn: randomUUID(), ...given };
  const call = (tool, effect, options) => client.call({ ...context, tool, effect }, { untilHeld: true, ...options });
  const placed = (changes) => changes.map((change) => ({ ...change, path: resolve(workspace.path, change.path) }));
  const ask = (changes, appliedBy = "tool") => call("Write", { kind: "edit", changes: placed(changes), appliedBy });

  /** As Claude Code does it: by renaming a new file into place. */
  function make(changes) {
    for (const { kind, path, contentBase64 } of placed(changes)) {
      if (kind === "delete") rmSync(path);
      else {
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(`${path}.tmp`, Buffer.from(contentBase64, "base64"));
        renameSync(`${path}.tmp`, path);
      }
    }
  }

  return {
    ...{ client, call, ask, make },
    subagent: () => agentIn(caper, workspace, task, { ...context, session: `${context.session}/helper` }),
    reviewer: await caper.client("reviewer"),
    tree: () => treeOf(workspace.path),
    run: (command, options) => client.run(command, { ...context, untilHeld: true, ...options }),
    prompt: (text) => Object.assign(context, { task: `${context.task}\n\n${text}`, turn: randomUUID() }),
    async edit(changes) {
      const { id, cleared, reason } = await ask(changes);
      assert.equal(cleared, true, reason);
      make(changes);
      const made = await client.wait(id);
      assert.equal(made.state, "committed", made.reason);
      return made;
    },
  };
}
