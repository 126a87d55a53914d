import { isWithin } from "@/lib/domain/common/paths";
import { sha256 } from "@/lib/domain/common/sha256";
import type { Edit } from "@/lib/domain/tool-call";
import type { ObservedEntry } from "@/worker/sandbox/report/observation";
import type { Effects } from "@/worker/sandbox/settle/effects";
import { contentHash } from "@/worker/sandbox/settle/handover";
import { LayerWriter } from "./layer-writer";
import type { Performance, Stage } from "./performance";

function hashOf(entry: ObservedEntry | undefined): string | null {
  return entry ? contentHash(entry.storedAt) : null;
}

/** Makes a file tool's changes in the cell's layer. */
export function performEdit(name: string, { changes, appliedBy }: Edit, { sandbox, cell, links }: Stage): Performance {
  const { snapshot, execution } = cell;
  const files = changes.map((change) => {
    const content = change.kind === "write" ? Buffer.from(change.contentBase64, "base64") : undefined;
    return { path: change.path, before: change.before, content, after: content ? sha256(content) : null };
  });
  const actsItself = appliedBy === "tool";

  async function act(): Promise<undefined> {
    const writer = new LayerWriter(sandbox, execution.root);
    for (const { path, content } of files) {
      if (content && (snapshot.view().before(path)?.links ?? 0) > 1) await links.noteOpening(path, execution.root);
      writer.change(path, content);
    }
  }

  function check({ inSession, discarded }: Effects): string[] {
    const view = snapshot.view();
    const isUnreal = (path: string): boolean =>
      inSession.includes(path) || discarded.some((folder) => isWithin(path, folder));
    const stray = files.find(({ path, after }) => hashOf(view.after(path)) !== after || (actsItself && isUnreal(path)));
    if (stray) throw new Error(`${stray.path} is not the same file in the sandbox, so the edit cannot be judged`);
    return files.flatMap(({ path, before }) =>
      before === undefined || hashOf(view.before(path)) === before ? [] : path,
    );
  }

  return {
    tool: { name, kind: "edit", actsItself },
    act,
    check,
    handover: actsItself ? files.map(({ path, before = null, after }) => ({ path, before, after })) : undefined,
  };
}
