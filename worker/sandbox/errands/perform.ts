import type { Errand } from "@/lib/domain/tool-call";
import type { Sandbox } from "@/worker/sandbox/sandbox";
import type { Cell } from "@/worker/sandbox/view/cells";
import { performEdit } from "./edit";
import type { Performance } from "./performance";
import { rewindIn } from "./rewind";

export function performanceOf(
  { tool: name, effect }: Errand,
  sandbox: Sandbox,
  cell: Cell,
  folder: string,
): Performance {
  switch (effect.kind) {
    case "edit":
      return performEdit(name, effect, cell);
    case "fetch":
      return { tool: { name, kind: "fetch", actsItself: true }, conclude: (gate) => gate.consult(effect.url) };
    case "mcp":
      return { tool: { name, kind: "mcp", actsItself: true, subject: `${effect.server}/${effect.name}` } };
    case "read":
      return { tool: { name, kind: "read", actsItself: false, subject: effect.path, holds: effect.holds } };
    case "rewind":
      return {
        tool: { name, kind: "rewind", actsItself: false },
        prepare: () => rewindIn(sandbox, cell, `${folder}/scratch`, effect),
      };
  }
}
