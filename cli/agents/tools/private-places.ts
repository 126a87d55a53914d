import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { caperHome } from "@/lib/machine/home";
import type { WorkerConfig } from "@/worker/host/config";
import { hiddenPaths } from "@/worker/host/private-paths";
import { listOf } from "../agent";
import { readSettings } from "../settings-files";

function pathsIn(value: unknown): string[] {
  return listOf(value).map((path) => resolve(String(path).replace(/^~/, () => homedir())));
}

/** What the sandbox hides from commands, so that no other tool shows it either. */
export function privatePlaces(): string[] {
  const [own, floors] = ["worker.json", "worker/floors.json"].map((name) => readSettings(join(caperHome(), name)));
  const config = { hide: [...pathsIn(own?.hide), ...pathsIn(floors?.hide)], show: pathsIn(own?.show) };
  const places = hiddenPaths(config as WorkerConfig, homedir()).filter((place) => existsSync(place));
  return places.flatMap((place) => [place, realpathSync.native(place)]);
}
