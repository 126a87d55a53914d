import type { Errand } from "@/lib/domain/tool-call";
import { performEdit } from "./edit";
import type { Performance, Stage } from "./performance";
import { rewindIn } from "./rewind";

export function performanceOf({ tool: name, effect }: Errand, stage: Stage): Performance {
  switch (effect.kind) {
    case "edit":
      return performEdit(name, effect, stage.cell);
    case "fetch":
      return { tool: { name, kind: "fetch", actsItself: true }, conclude: (gate) => gate.consult(effect.url) };
    case "mcp":
      return { tool: { name, kind: "mcp", actsItself: true, subject: `${effect.server}/${effect.name}` } };
    case "read":
      return { tool: { name, kind: "read", actsItself: false, subject: effect.path, holds: effect.holds } };
    case "rewind":
      return { tool: { name, kind: "rewind", actsItself: false }, prepare: () => rewindIn(stage, effect) };
  }
}
