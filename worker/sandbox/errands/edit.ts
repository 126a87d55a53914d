import { isWithin } from "@/lib/domain/common/paths";
import { sha256 } from "@/lib/domain/common/sha256";
import type { Edit } from "@/lib/domain/tool-call";
import type { ObservedEntry } from "@/worker/sandbox/report/observation";
import type { Effects } from "@/worker/sandbox/settle/effects";
import { contentHash } from "@/worker/sandbox/settle/handover";
import type { Cell } from "@/worker/sandbox/view/cells";
import type { Performance } from "./performance";

/** It runs with the workspace's owner's rights. Its input is a path, a size and that many bytes, again and again. */
const SCRIPT = `set -e
while IFS= read -r -d '' path && read -r -d '' size; do
  if [[ $size == gone ]]; then rm -- "$path"; continue; fi
  [[ -d \${path%/*}/ ]] || mkdir -p -- "\${path%/*}"
  dd bs=64K count="$size" iflag=count_bytes,fullblock status=none >|"$path"
done`;

function hashOf(entry: ObservedEntry | undefined): string | null {
  return entry ? contentHash(entry.storedAt) : null;
}

/** Makes a file tool's changes in the cell's layer. */
export function performEdit(name: string, { changes, appliedBy }: Edit, { snapshot, execution }: Cell): Performance {
  const files = changes.map((change) => {
    const content = change.kind === "write" ? Buffer.from(change.contentBase64, "base64") : undefined;
    return { path: change.path, before: change.before, content, after: content ? sha256(content) : null };
  });
  const actsItself = appliedBy === "tool";

  function check({ inSession, discarded }: Effects): string[] {
    const complaint = execution.stderr.read({ unfinished: false }).kept.toString().trim();
    if (execution.exitCode !== 0)
      throw new Error(complaint.replace(/^bash: line \d+: /, "") || "the edit was cut short");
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
    script: SCRIPT,
    input: Buffer.concat(
      files.flatMap(({ path, content }) => [
        Buffer.from(`${path}\0${content?.length ?? "gone"}\0`),
        content ?? Buffer.of(),
      ]),
    ),
    check,
    handover: actsItself ? files.map(({ path, before = null, after }) => ({ path, before, after })) : undefined,
  };
}
