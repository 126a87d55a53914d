import { join } from "node:path";
import { z } from "zod";
import { messageOf } from "@/lib/domain/common/errors";
import { floorsSchema } from "@/lib/domain/fleet/floors";
import { writeJson } from "@/lib/machine/files";
import { underFloors, type WorkerConfig } from "./config";
import { warn } from "./log";

const answerSchema = z.object({ floors: floorsSchema.optional() });

/** Returns a function that takes an answer of the app, and keeps `config`, which all of the worker shares, under its floors. */
export function followFloors(home: string, config: WorkerConfig): (answer: unknown) => void {
  const own = { ...config };
  let saved: string | undefined;
  return (answer) => {
    const { floors } = answerSchema.parse(answer);
    if (!floors) return;
    Object.assign(config, underFloors(own, floors));
    const hide = config.floors?.hide;
    if (saved === JSON.stringify(hide)) return;
    try {
      // For the hooks, which answer an agent's reading tools without asking the app.
      writeJson(join(home, "worker", "floors.json"), { hide });
      saved = JSON.stringify(hide);
    } catch (error) {
      warn(`The team's hidden paths could not be saved for the agents' hooks: ${messageOf(error)}`);
    }
  };
}
