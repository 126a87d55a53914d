import type { Errand } from "@/lib/domain/tool-call";
import { performEdit } from "./edit";
import type { Performance, Stage } from "./performance";
import { rewindIn } from "./rewind";

export function performanceOf({ tool: name, effect }: Errand, stage: Stage): Performance {
  switch (effect.kind) {
    case "edit":
      return performEdit(name, effect, stage);
    case "fetch":
      return {
        tool: { name, kind: "fetch", actsItself: true },
        act: async () => void (await (await stage.openGate()).consult(effect.url)),
      };
    case "mcp":
      return { tool: { name, kind: "mcp", actsItself: true, subject: `${effect.server}/${effect.name}` } };
    case "read":
      return { tool: { name, kind: "read", actsItself: false, subject: effect.path, holds: effect.holds } };
    case "rewind":
      return { tool: { name, kind: "rewind", actsItself: false }, act: () => rewindIn(stage, effect) };
  }
}
