import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** The folder that holds all state of this installation. */
export function caperHome(): string {
  return resolve(
    /* turbopackIgnore: true */ process.env.CAPER_HOME || join(/* turbopackIgnore: true */ homedir(), ".caper"),
  );
}
