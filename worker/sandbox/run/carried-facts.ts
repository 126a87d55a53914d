import type { Report } from "@/lib/domain/report";
import type { ShellState } from "@/worker/channel/messages";
import type { SnapshotView } from "@/worker/sandbox/report/observation";
import { functionNameOf, isBookkeeping } from "./shell-state";

const BUILT_INS =
  /^(?:\.|builtin|cd|command|command_not_found_handle|declare|echo|eval|exec|exit|export|kill|printf|pwd|read|set|source|test|trap|type|unset)$/;
const PROGRAM_FOLDERS = ["/usr/bin", "/bin", "/usr/local/bin", "/usr/sbin"];
/** A shorter value turns up inside others by chance. */
const SHORTEST_ELIDED = 8;

/** What the session's next command would inherit, in the report's terms. */
export function carriedFacts(
  changes: ShellState["env"],
  started: Record<string, string>,
  view: SnapshotView,
): Pick<Report, "environment" | "functions"> {
  const entries = Object.entries(changes).filter(([name]) => !isBookkeeping(name));
  // The caller's values are not the server's to see, and `/venv/bin:$PATH` reads better too.
  const earlier = entries.flatMap(([name]) => ((started[name]?.length ?? 0) >= SHORTEST_ELIDED ? [name] : []));
  const elide = (value: string): string =>
    earlier.reduce((text, name) => text.replaceAll(started[name] ?? "", () => `$${name}`), value);
  const environment = entries
    .filter(([name]) => functionNameOf(name) === undefined)
    .map(([name, value]) => ({ name, value: value && elide(value) }));
  const functions = entries.flatMap(([variable, body]) => {
    const name = functionNameOf(variable);
    if (name === undefined || body === null) return [];
    const shadows = BUILT_INS.test(name) || PROGRAM_FOLDERS.some((folder) => view.before(`${folder}/${name}`));
    return [{ name, shadows }];
  });
  return { environment, functions: functions.length > 0 ? functions : undefined };
}
